#pragma once

// The host-side chores that every example has.

#include <tt-metalium/bfloat16.hpp>
#include <tt-metalium/distributed.hpp>
#include <tt-metalium/host_api.hpp>
#include <tt-metalium/tensor_accessor_args.hpp>
#include <tt-metalium/tilize_utils.hpp>
#include <tt-metalium/work_split.hpp>

using namespace tt;
using namespace tt::tt_metal;
using namespace tt::tt_metal::distributed;

using Values = std::vector<bfloat16>;
using BufferPtr = std::shared_ptr<MeshBuffer>;

constexpr uint32_t kTileValues = 32 * 32;
constexpr uint32_t kTileBytes = kTileValues * sizeof(bfloat16);

/// The path of a file in kernels/.
std::string kernel(const std::string& name);

/// From -1 to 1.
Values random_values(size_t count, int seed);

/// A buffer whose pages take turns among the DRAM banks. Results go to one that the host has not written, so that the
/// sanitizer sees any part that the kernels miss.
BufferPtr empty_dram(MeshDevice& device, size_t values, uint32_t page_bytes = kTileBytes);
BufferPtr to_dram(MeshDevice& device, const Values& values);
Values read_back(BufferPtr buffer);

/// What a kernel's TensorAccessors need to know of these buffers, after any arguments of its own.
std::vector<uint32_t> accessor_args(std::initializer_list<BufferPtr> buffers, std::vector<uint32_t> args = {});

/// A circular buffer of bfloat16 tiles.
void add_cb(Program& program, const CoreRangeSet& cores, CBIndex index, uint32_t tiles);

void run(MeshDevice& device, Program program);

/// Prints a verdict, and gives the exit status.
int check(const std::string& what, const Values& actual, const std::vector<float>& expected, float tolerance);

/// Two random matrices and room for their product, as tiles in DRAM. In tiles, a is mt by kt, and b is kt by nt.
struct Matmul {
    Matmul(MeshDevice& device, uint32_t mt, uint32_t kt, uint32_t nt);

    /// Compares the product in DRAM with the host's, as `check` does.
    int check_product(const std::string& what) const;

    uint32_t mt, kt, nt;
    Values a_values, b_values;
    BufferPtr a, b, product;
};

/// A product shared among cores. Each makes a block of `rows` by `cols` tiles, in steps of `depth` tiles along k.
struct Blocks {
    uint32_t rows, cols, depth;
};

/// The compile-time arguments that the kernels of a product in blocks start with.
std::vector<uint32_t> sizes_of(const Matmul& matmul, const Blocks& blocks);

/// Adds all of a product in blocks but its reader: the circular buffers, the compute kernel and the writer. Returns the
/// cores, of which (x, y) makes the block in column x and row y.
CoreRange add_block_product(Program& program, const Matmul& matmul, const Blocks& blocks);
