#pragma once

// Upstream's other C++ signatures of built-in ops, by which its ops call one another. A choice of cores tells a card
// how to go about an op, and cannot change its result.

#include "tilework/api/ttnn/activations.hpp"
#include "tilework/ops/ccl/ccl.hpp"
#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/creation/creation.hpp"
#include "tilework/ops/eltwise/complex.hpp"
#include "tilework/ops/eltwise/ternary.hpp"
#include "tilework/ops/eltwise/triangles.hpp"
#include "tilework/ops/eltwise/unary.hpp"
#include "tilework/ops/movement/permute.hpp"
#include "tilework/ops/movement/rearrange.hpp"
#include "tilework/ops/movement/reshape.hpp"
#include "tilework/ops/movement/views.hpp"
#include "tilework/ops/movement/windows.hpp"
#include "tilework/ops/transformer/nlp_heads.hpp"
#include "tilework/tensor/serialization.hpp"

namespace ttnn {
enum class TileReshapeMapMode : uint8_t { CACHE, RECREATE };
using tt::tt_metal::dump_tensor_flatbuffer;
using tt::tt_metal::load_tensor_flatbuffer;
}  // namespace ttnn

namespace ttnn_builtin::ops {

using CoresToUse = const tilework::OptionalCores&;

inline Tensor reshape(const Tensor& input, const Shape& shape, const OptionalMemoryConfig& memory,
                      const std::optional<Scalar>& pad_value, TileReshapeMapMode /*mode*/, CoresToUse = {},
                      bool /*skip_padding_fill*/ = false) {
    return reshape(input, shape, memory, pad_value);
}
inline Tensor reshape(const Tensor& input, const Shape& logical, const Shape& padded,
                      const OptionalMemoryConfig& memory, const std::optional<Scalar>& pad_value,
                      TileReshapeMapMode /*mode*/, CoresToUse = {}, bool /*skip_padding_fill*/ = false) {
    return reshape(input, logical, padded, memory, pad_value);
}
inline Tensor reshape_on_device(const Tensor& input, const Shape& shape, const OptionalMemoryConfig& memory = {}) {
    return reshape_on_device(input, std::vector<int32_t>(shape.begin(), shape.end()), memory);
}
inline Tensor squeeze_from_4D(const Tensor& input, int rank) {
    CARD_REQUIRES(input.logical_shape().rank() == 4 && rank >= 1 && rank <= 4,
                  "squeeze_from_4D: {} cannot be given the rank {}", input.logical_shape(), rank);
    return reshape(input, input.logical_shape().to_rank(rank));
}

inline Tensor slice(const Tensor& input, const tilework::PerDim& begins, const tilework::PerDim& ends,
                    const tilework::PerDim& steps, const OptionalMemoryConfig& memory, const OptionalTensor& output,
                    const std::optional<Scalar>& pad_value, CoresToUse) {
    return slice(input, begins, ends, steps, memory, output, pad_value);
}
inline Tensor pad(const Tensor& input, const SmallVector<std::array<uint32_t, 2>>& padding, Scalar value,
                  bool use_multicore, const OptionalMemoryConfig& memory, CoresToUse) {
    return pad(input, padding, value, use_multicore, memory);
}
inline Tensor pad(const Tensor& input, const Array4D& shape, const Array4D& start, Scalar value, bool use_multicore,
                  const OptionalMemoryConfig& memory, CoresToUse) {
    return pad(input, shape, start, value, use_multicore, memory);
}
inline Tensor concat(const std::vector<Tensor>& tensors, int dim, const OptionalMemoryConfig& memory,
                     const OptionalTensor& output, uint32_t groups, CoresToUse) {
    return concat(tensors, dim, memory, output, groups);
}
inline Tensor permute(const Tensor& input, const SmallVector<int64_t>& dims, float pad_value) {
    return permute(input, dims, std::nullopt, pad_value);
}
inline Tensor transpose(const Tensor& input, int64_t first, int64_t second, float pad_value) {
    return transpose(input, first, second, std::nullopt, pad_value);
}

inline Tensor typecast(const Tensor& input, DataType dtype, const OptionalMemoryConfig& memory,
                       const OptionalTensor& output, CoresToUse) {
    return typecast(input, dtype, memory, output);
}
inline Tensor typecast(const Tensor& input, DataType from, DataType to, const OptionalMemoryConfig& memory = {},
                       const OptionalTensor& output = {}, CoresToUse = {}) {
    CARD_REQUIRES(input.dtype() == from, "typecast: input dtype {} and input tensor's dtype {} should match", from,
                  input.dtype());
    return typecast(input, to, memory, output);
}

constexpr bool is_8_bit_int(DataType dtype) { return dtype == DataType::UINT8 || dtype == DataType::INT8; }

inline Tensor hypot(const Tensor& a, const Tensor& b, const MemoryConfig& memory) {
    return hypot(a, b, std::nullopt, memory);
}
inline Tensor mac_tss(const Tensor& a, float b, float c, const OptionalMemoryConfig& memory = {},
                      const OptionalTensor& output = {}, CoresToUse cores = {}) {
    return mac(a, b, c, memory, output, cores);
}
using AnyNumber = std::variant<uint32_t, int32_t, float>;
inline Tensor where_tss(const Tensor& condition, AnyNumber if_true, AnyNumber if_false,
                        const OptionalMemoryConfig& memory = {}, const OptionalTensor& output = {},
                        CoresToUse cores = {}) {
    return std::visit([&](auto one, auto other) { return where(condition, one, other, memory, output, cores); },
                      if_true, if_false);
}

/// Ones on and above, or on and below, a diagonal. `T` is the host's type for `dtype`.
template <class T>
Tensor index_triu(const Shape& shape, const Shape& /*padded*/, int32_t diagonal, DataType dtype, Layout layout,
                  MeshDevice* device, const MemoryConfig& memory = {}) {
    return triu(ones(shape, dtype, layout, *device, memory), diagonal, memory);
}
template <class T>
Tensor index_tril(const Shape& shape, const Shape& /*padded*/, int32_t diagonal, DataType dtype, Layout layout,
                  MeshDevice* device, const MemoryConfig& memory = {}) {
    return tril(ones(shape, dtype, layout, *device, memory), diagonal, memory);
}

/// Ours takes no semaphores.
inline std::vector<Tensor> all_broadcast(const Tensor& input, ccl::Axis axis, ccl::SubDevice sub_device,
                                         const OptionalMemoryConfig& memory, ccl::Hint links,
                                         std::optional<ccl::Topology> topology, bool /*use_l1_small_for_semaphores*/) {
    return all_broadcast(input, axis, sub_device, memory, links, topology);
}

inline Tensor tilize_with_val_padding(const Tensor& input, const tilework::PerDim& padded, Scalar pad_value,
                                      const OptionalMemoryConfig& memory, const OptionalDataType& dtype,
                                      bool use_multicore, CoresToUse) {
    return tilize_with_val_padding(input, Shape(padded.values), pad_value, memory, dtype, use_multicore);
}
inline Tensor tilize_with_zero_padding(const Tensor& input, const OptionalMemoryConfig& memory,
                                       const OptionalDataType& dtype, bool use_multicore, CoresToUse) {
    return tilize_with_zero_padding(input, memory, dtype, use_multicore);
}
inline Tensor untilize(const Tensor& input, const OptionalMemoryConfig& memory, bool use_multicore, CoresToUse) {
    return untilize(input, memory, use_multicore);
}
inline Tensor untilize_with_unpadding(const Tensor& input, const Shape& end, const OptionalMemoryConfig& memory,
                                      bool use_multicore, CoresToUse) {
    return untilize_with_unpadding(input, end, memory, use_multicore);
}

}  // namespace ttnn_builtin::ops

namespace ttnn_builtin::experimental {

inline std::tuple<Tensor, Tensor, Tensor> nlp_create_qkv_heads_decode(
    const Tensor& input, uint32_t heads, std::optional<uint32_t> kv_heads,
    std::optional<std::array<Tensor, 3>>& outputs, std::optional<const bool> overlap_qk_coregrid = true,
    const OptionalTensor& batch_offset = {}, std::optional<uint32_t> slice_size = {},
    const OptionalMemoryConfig& memory = {}) {
    const auto listed =
        outputs ? std::optional(std::vector<OptionalTensor>(outputs->begin(), outputs->end())) : std::nullopt;
    return nlp_create_qkv_heads_decode(input, heads, kv_heads, listed,
                                       std::optional(overlap_qk_coregrid.value_or(true)), batch_offset, slice_size,
                                       memory);
}

}  // namespace ttnn_builtin::experimental

namespace ttnn::operations::core {
using ttnn_builtin::ops::deallocate;
using ttnn_builtin::ops::from_device;
using ttnn_builtin::ops::reallocate;
using ttnn_builtin::ops::squeeze_from_4D;
using ttnn_builtin::ops::to_device;
using ttnn_builtin::ops::unsqueeze_to_4D;
}  // namespace ttnn::operations::core

namespace ttnn::operations::complex {
using ttnn_builtin::ops::ComplexTensor;
}

namespace ttnn::operations::binary {

/// `Type` is a tree's WHERE_TTS or WHERE_TST, which says where the number goes.
template <auto Type>
Tensor where_operation_with_scalar(const Tensor& condition, const Tensor& tensor, AnyNumber number,
                                   const OptionalMemoryConfig& memory = {}, const OptionalTensor& output = {},
                                   CoresToUse cores = {},
                                   const std::optional<tt::tt_metal::SubDeviceId>& sub_device = {}) {
    TILEWORK_REQUIRES(!sub_device, "where_operation_with_scalar is not implemented on a sub-device");
    const tilework::Operand other = std::visit([](auto value) { return tilework::Operand(value); }, number);
    return Type == decltype(Type)::WHERE_TTS
               ? ttnn_builtin::ops::where(condition, tensor, other, memory, output, cores)
               : ttnn_builtin::ops::where(condition, other, tensor, memory, output, cores);
}

}  // namespace ttnn::operations::binary

namespace tt::tt_metal {
using ttnn_builtin::experimental::view;
}
