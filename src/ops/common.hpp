#pragma once

#include "tilework/op/op.hpp"
#include "tilework/ops/types.hpp"
#include "tilework/tensor/access.hpp"

// The steps that every op shares: checking its inputs, and making its output.

#pragma GCC visibility push(default)

namespace tilework {

void require_floats(std::string_view op, const Tensor& tensor);
void require_tiled(std::string_view op, const Tensor& tensor);

void require_float_result(std::string_view op, DataType dtype);

/// For ops that would read values after overwriting them.
void require_apart(std::string_view op, const Tensor& input, const OptionalTensor& output);

/// A dimension counted from the front. A tensor of rank 0 accepts 0 and -1.
uint32_t axis_of(std::string_view op, int64_t dim, const Shape& shape);

struct OutputSpec {
    Shape shape;
    DataType dtype;
    Layout layout;
    std::optional<Shape> padded_shape = std::nullopt;
    Tile tile{};
};

/// Allocates an op's result beside `like`, in the memory asked for or else in `like`'s. Shards that are left open, or
/// that were inherited from another shape, are worked out. If the caller `supplied` a tensor, checks and returns that.
Tensor make_output(std::string_view op, const Tensor& like, const OutputSpec& spec, const OptionalMemoryConfig& memory,
                   const OptionalTensor& supplied = std::nullopt);

/// The dtype that holds a tensor's values exactly in rows, or in other tiles. Block floats do not.
inline DataType regrouping_dtype(DataType dtype) { return is_block_float(dtype) ? DataType::BFLOAT16 : dtype; }

/// The dtype asked for, or else the supplied output's, or else the op's own choice.
inline DataType result_dtype(const OptionalDataType& asked, const OptionalTensor& supplied, DataType otherwise) {
    if (asked) {
        return *asked;
    }
    return supplied ? supplied->dtype() : otherwise;
}

}  // namespace tilework

#pragma GCC visibility pop
