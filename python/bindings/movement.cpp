#include "bindings.hpp"
#include "tilework/ops/movement/parts.hpp"
#include "tilework/ops/movement/permute.hpp"
#include "tilework/ops/movement/rearrange.hpp"
#include "tilework/ops/movement/reshape.hpp"
#include "tilework/ops/movement/reshaping_ops.hpp"
#include "tilework/ops/movement/views.hpp"
#include "tilework/ops/movement/windows.hpp"
#include "tilework/tensor/access.hpp"

namespace tilework::python {
namespace {

using OptionalNumber = std::optional<double>;

enum class TileReshapeMapMode : uint8_t { CACHE, RECREATE };

void bind_reshaping(nb::module_& module) {
    nb::enum_<TileReshapeMapMode>(module, "TileReshapeMapMode",
                                  "Whether a card keeps its table for a reshape. It changes nothing here.")
        .value("CACHE", TileReshapeMapMode::CACHE)
        .value("RECREATE", TileReshapeMapMode::RECREATE);
    module.def(
        "reshape",
        [](const Tensor& input, const Dims& shape, const OptionalMemoryConfig& memory, OptionalNumber pad_value,
           TileReshapeMapMode /*mode*/, CoresToUse cores, bool skips_fill) {
            return launch(Reshape{input, inferred_shape("reshape", input.logical_shape(), shape), std::nullopt, memory,
                                  pad_value, cores, skips_fill});
        },
        "input_tensor"_a, "shape"_a, nb::kw_only(), optional_arg("memory_config"), optional_arg("pad_value"),
        "reshape_tile_mode"_a = TileReshapeMapMode::CACHE, optional_arg("sub_core_grids"),
        "skip_padding_fill"_a = false, WithoutGil(),
        "The same values in another shape, with at most one -1: a view if the last dimension stays and rows keep their "
        "place in tiles, else a copy.");
    module.def(
        "reshape",
        [](const Tensor& input, const Dims& logical, const Dims& padded, const OptionalMemoryConfig& memory,
           OptionalNumber pad_value, TileReshapeMapMode /*mode*/, CoresToUse cores, bool skips_fill) {
            return launch(Reshape{input, shape_of("reshape", logical), shape_of("reshape", padded), memory, pad_value,
                                  cores, skips_fill});
        },
        "input_tensor"_a, "logical_shape"_a, "padded_shape"_a, nb::kw_only(), optional_arg("memory_config"),
        optional_arg("pad_value"), "reshape_tile_mode"_a = TileReshapeMapMode::CACHE, optional_arg("sub_core_grids"),
        "skip_padding_fill"_a = false, WithoutGil(), "Relabels what is data and what is padding.");
    module.def(
        "reshape_on_device",
        [](const Tensor& input, int32_t w, int32_t z, int32_t y, int32_t x, const OptionalMemoryConfig& memory) {
            return ttnn::reshape_on_device(input, std::array{w, z, y, x}, memory);
        },
        "input_tensor"_a, "W"_a, "Z"_a, "Y"_a, "X"_a, nb::kw_only(), optional_arg("memory_config"), WithoutGil(),
        "`reshape` to four dimensions.");
    module.def(
        "view",
        [](const Tensor& input, const Dims& shape) {
            return input.reshape(inferred_shape("view", input.logical_shape(), shape));
        },
        "input_tensor"_a, "shape"_a, "A reshape that refuses to copy.");
    module.def(
        "_view",
        [](const Tensor& input, const std::vector<int32_t>& shape) {
            return ttnn::experimental::view(input, std::span(shape));
        },
        "input_tensor"_a, "shape"_a, WithoutGil(),
        "The same pages under another shape. Tiles keep their order and their contents.");
    module.def(
        "_view",
        [](const Tensor& input, int32_t n, int32_t c, int32_t h, int32_t w) {
            return ttnn::experimental::view(input, n, c, h, w);
        },
        "input_tensor"_a, "N"_a, "C"_a, "H"_a, "W"_a, WithoutGil(), "The same, to four dimensions.");
    module.def(
        "squeeze",
        [](const Tensor& input, const std::optional<std::variant<int, SmallVector<int>>>& dim) {
            return dim ? std::visit([&](const auto& dims) { return ttnn::squeeze(input, dims); }, *dim)
                       : ttnn::squeeze(input);
        },
        "input_tensor"_a, optional_arg("dim"), WithoutGil(), "Drops dimensions of size 1: those named, or all.");
    module.def("unsqueeze", &ttnn::unsqueeze, "input_tensor"_a, "dim"_a, WithoutGil(), "Adds a dimension of size 1.");
    module.def("unsqueeze_to_4D", &ttnn::unsqueeze_to_4D, "tensor"_a, WithoutGil(),
               "Adds leading dimensions of size 1 up to rank 4.");
    module.def(
        "permute",
        [](const Tensor& input, const Dims& dims, OptionalNumber pad_value, const OptionalMemoryConfig& memory) {
            return ttnn::permute(input, dims, memory, pad_value);
        },
        "input_tensor"_a, "dims"_a, optional_arg("pad_value"), nb::kw_only(), optional_arg("memory_config"),
        WithoutGil(), "Reorders the dimensions.");
    module.def(
        "transpose",
        [](const Tensor& input, int64_t dim1, int64_t dim2, OptionalNumber pad_value,
           const OptionalMemoryConfig& memory) { return ttnn::transpose(input, dim1, dim2, memory, pad_value); },
        "input_tensor"_a, "dim1"_a, "dim2"_a, optional_arg("pad_value"), nb::kw_only(), optional_arg("memory_config"),
        WithoutGil(), "Exchanges two dimensions.");
}

void bind_windows(nb::module_& module) {
    // First, since a tensor can be indexed and so would be tried as a sequence.
    module.def(
        "slice",
        [](const Tensor& input, const Tensor& first, const Tensor& last, const std::optional<Dims>& step,
           const OptionalMemoryConfig& memory, const OptionalTensor& output, OptionalNumber pad_value,
           std::optional<uint32_t> dim, std::optional<uint32_t> parts, CoresToUse) {
            return ttnn::slice(input, first, last, step.value_or(Dims()), memory, output, pad_value, dim, parts);
        },
        "input_tensor"_a, "starts"_a, "ends"_a, optional_arg("slice_step"), nb::kw_only(),
        optional_arg("memory_config"), optional_arg("output_tensor"), optional_arg("pad_value"),
        optional_arg("slice_dim"), optional_arg("num_devices"), optional_arg("sub_core_grids"), WithoutGil(),
        "A copy of the part whose bounds two tensors hold.");
    for (const auto& [begins, ends, steps] :
         {std::array{"slice_start", "slice_end", "slice_step"}, std::array{"starts", "ends", "steps"}}) {
        module.def(
            "slice",
            [](const Tensor& input, const Dims& first, const Dims& last, const std::optional<Dims>& step,
               const OptionalMemoryConfig& memory, const OptionalTensor& output, OptionalNumber pad_value,
               CoresToUse cores) {
                const Slice op = slice_of(input, first, last, step.value_or(Dims()), memory, output, pad_value, cores);
                // On the host, a card's stack cuts tensors only by indexing.
                if (!op.takes_all()) {
                    require_on_device("slice", input);
                }
                return launch(op);
            },
            "input_tensor"_a, nb::arg(begins), nb::arg(ends), optional_arg(steps), nb::kw_only(),
            optional_arg("memory_config"), optional_arg("output_tensor"), optional_arg("pad_value"),
            optional_arg("sub_core_grids"), WithoutGil(),
            "A part, at any offset: a copy unless it is the whole. Ends are exclusive, and negative positions count "
            "from the end.");
    }
    module.def(
        "split",
        [](const Tensor& input, const std::variant<int64_t, Dims>& size, int64_t dim,
           const OptionalMemoryConfig& memory) {
            return std::visit([&](const auto& sizes) { return ttnn::split(input, sizes, dim, memory); }, size);
        },
        "input_tensor"_a, "split_size"_a, "dim"_a = 0, nb::kw_only(), optional_arg("memory_config"), WithoutGil(),
        "Pieces of one size, or of the sizes listed.");
    module.def(
        "pad",
        [](const Tensor& input, const SmallVector<std::array<int64_t, 2>>& padding, double value, bool multicore,
           const OptionalMemoryConfig& memory, CoresToUse cores) {
            SmallVector<std::array<uint32_t, 2>> amounts;
            for (const auto& [before, after] : padding) {
                const Shape checked = shape_of("pad", {before, after});
                amounts.push_back({checked[0], checked[1]});
            }
            return launch(pad_around(input, amounts, value, multicore, memory, cores));
        },
        "input_tensor"_a, "padding"_a, "value"_a, nb::kw_only(), "use_multicore"_a = true,
        optional_arg("memory_config"), optional_arg("sub_core_grids"), WithoutGil(),
        "Adds (before, after) elements to each of the last dimensions, outermost first.");
    module.def(
        "pad",
        [](const Tensor& input, const Dims& shape, const Dims& start, double value, bool multicore,
           const OptionalMemoryConfig& memory, CoresToUse cores) {
            return launch(Pad{input, shape_of("pad", shape), shape_of("pad", start), value, multicore, memory, cores});
        },
        "input_tensor"_a, "output_padded_shape"_a, "input_tensor_start"_a, "value"_a, nb::kw_only(),
        "use_multicore"_a = true, optional_arg("memory_config"), optional_arg("sub_core_grids"), WithoutGil(),
        "Places the input in a larger tensor of `value`.");
    module.def(
        "concat",
        [](const std::vector<Tensor>& tensors, int dim, const OptionalMemoryConfig& memory,
           const OptionalTensor& output, uint32_t groups, CoresToUse cores) {
            return groups == 1 ? launch(Concat{tensors, dim, memory, output, cores})
                               : ttnn::concat(tensors, dim, memory, output, groups);
        },
        "tensors"_a, "dim"_a = 0, nb::kw_only(), optional_arg("memory_config"), optional_arg("output_tensor"),
        "groups"_a = 1, optional_arg("sub_core_grids"), WithoutGil(),
        "Joins tensors along a dimension; with `groups`, that many parts of each in turn.");
    module.def(
        "repeat",
        [](const Tensor& input, const Dims& repeats, const OptionalMemoryConfig& memory, const OptionalTensor& output) {
            return ttnn::repeat(input, repeats, memory, output);
        },
        "input_tensor"_a, "repeat_dims"_a, nb::kw_only(), optional_arg("memory_config"),
        optional_arg("optional_output_tensor"), WithoutGil(), "Tiles the input along each dimension.");
}

void bind_parts(nb::module_& module) {
    module.def("narrow", &ttnn::narrow, "input_tensor"_a, "dim"_a, "start"_a, "length"_a, WithoutGil(),
               "A view of a part along one dimension: a run of DRAM pages from the first bank, or shards in L1.");
}

}  // namespace

void bind_movement(nb::module_& module) {
    bind_reshaping(module);
    bind_windows(module);
    bind_parts(module);
}

const Family kMovementFamily(bind_movement);

}  // namespace tilework::python
