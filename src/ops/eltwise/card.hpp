#pragma once

#include "tilework/op/planner.hpp"
#include "tilework/ops/eltwise/binary.hpp"

// The three programs that a card makes its element-wise ops of. Each of these places the result, and lists the program
// with its buffers and its key. What dtypes an op takes is its own plan's business.

namespace tilework {

/// What the caller said about where the result goes, and which cores make it.
struct ResultPlace {
    OptionalMemoryConfig memory_config{};
    OptionalTensor output_tensor{};
    OptionalCores cores{};
};

Tensor unary_program(Planner& card, const Tensor& input, const Activations& ops, DataType dtype,
                     const ResultPlace& place);

struct BinaryProgram {
    std::string_view name;
    Tensor a;
    OptionalTensor b;  // none for a number, which is not in the key
    DataType dtype;
    uint32_t variant = 0;  // whatever else tells programs of one name apart
    bool is_on_sfpu = true;
    /// Whether an operand passes through the SFPU first, even with no activations.
    bool prepares_a = false;
    bool prepares_b = false;
    bool has_wide_number = false;
};
Tensor binary_program(Planner& card, const BinaryProgram& program, const BinaryOptions& options);

/// The same, with a card's detour through tiles for operands that are not all interleaved rows.
Tensor binary_program_of_any_layout(Planner& card, BinaryProgram program, const BinaryOptions& options);

Tensor ternary_program(Planner& card, std::string_view name, std::span<const Operand> operands, DataType dtype,
                       const ResultPlace& place);

/// A tensor's memory config, with its shards grown as the tensor would to `shape`.
MemoryConfig memory_grown_to(const Tensor& tensor, const Shape& shape);

/// For programs that read all their operands as they do the first. A card does not notice, and returns garbage.
void require_one_layout(const Tensor& first, const Tensor& other);

inline bool is_32_bit_integer(DataType dtype) { return dtype == DataType::INT32 || dtype == DataType::UINT32; }

}  // namespace tilework
