#include "bind_op.hpp"
#include "tilework/ops/movement/parts.hpp"
#include "tilework/ops/movement/rearrange.hpp"

namespace tilework::python {

void bind_rearranging(nb::module_& module) {
    bind_op<Chunk>(module);
    bind_op<SliceWrite>(module, "_slice_write");
    bind_op<Stack>(module);
    bind_op<Expand>(module);
    bind_op<RepeatInterleave>(module);
    using OneOrMore = std::variant<int64_t, Dims>;
    module.def(
        "roll",
        [](const Tensor& input, const OneOrMore& shifts, const std::optional<OneOrMore>& dims,
           const OptionalMemoryConfig& memory) {
            const auto listed = [](const auto& numbers) { return Dims{numbers}; };
            return ttnn::roll(input, std::visit(listed, shifts), std::visit(listed, dims.value_or(Dims())), memory);
        },
        "input_tensor"_a, "shifts"_a, optional_arg("dim"), nb::kw_only(), optional_arg("memory_config"), WithoutGil(),
        "Rotates the values along dimensions or, with none, in row-major order.");
    module.def(
        "fold",
        [](const Tensor& input, uint32_t stride_h, uint32_t stride_w, bool transposes, const std::optional<Dims>& shape,
           const Dims& padding, CoresToUse cores, const OptionalMemoryConfig& memory, bool collapses) {
            return ttnn::fold(input, stride_h, stride_w, transposes,
                              shape ? std::optional(shape_of("fold", *shape)) : std::nullopt, padding, cores, memory,
                              collapses);
        },
        "input"_a, "stride_h"_a, "stride_w"_a, "use_transpose_as_fold"_a = false, optional_arg("output_shape"),
        "padding"_a = Dims{0, 0}, optional_arg("grid_size"), optional_arg("override_memory_config"),
        "collapse_output"_a = false, WithoutGil(),
        "Moves each patch of an NHWC image into the channels. `use_transpose_as_fold` takes NCHW.");
}

const Family kRearrangingFamily(bind_rearranging);

}  // namespace tilework::python
