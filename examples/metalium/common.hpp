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

/// A buffer whose pages take turns among the DRAM banks, holding `values`.
BufferPtr to_dram(MeshDevice& device, const Values& values, uint32_t page_bytes = kTileBytes);
Values read_back(const BufferPtr& buffer);

/// What a kernel's TensorAccessors need to know of these buffers, after any arguments of its own.
std::vector<uint32_t> accessor_args(std::initializer_list<BufferPtr> buffers, std::vector<uint32_t> args = {});

/// A circular buffer of bfloat16 tiles.
void add_cb(Program& program, const CoreRangeSet& cores, CBIndex index, uint32_t tiles);

void run(MeshDevice& device, Program program);

/// Of row-major matrices, m by k and k by n.
std::vector<float> product_on_host(const Values& a, const Values& b, size_t m, size_t k, size_t n);

/// Prints a verdict, and gives the exit status.
int check(const std::string& what, const Values& actual, const std::vector<float>& expected, float tolerance);
