#include "tilework/ops/core/conversion.hpp"

#include "bind_op.hpp"
#include "tilework/ops/core/conversion_ops.hpp"
#include "tilework/ops/core/sharding.hpp"
#include "tilework/queue/dispatcher.hpp"

namespace tilework::python {
namespace {

void bind_transfers(nb::module_& module) {
    module.def(
        "to_device",
        [](const Tensor& tensor, MeshDevice& device, const OptionalMemoryConfig& memory, QueueToUse, QueueToUse) {
            return ttnn::to_device(tensor, &device, memory.value_or(DRAM_MEMORY_CONFIG));
        },
        "tensor"_a, "device"_a, optional_arg("memory_config"), nb::kw_only(), optional_arg("queue_id"),
        optional_arg("cq_id"), WithoutGil(), "Copies a host tensor to every chip of a device, by default into DRAM.");
    module.def(
        "from_device", [](const Tensor& tensor, bool blocking, QueueToUse, QueueToUse) { return tensor.cpu(blocking); },
        "tensor"_a, "blocking"_a = true, nb::kw_only(), optional_arg("queue_id"), optional_arg("cq_id"), WithoutGil(),
        "Copies a tensor to the host.");
    module.def(
        "copy_host_to_device_tensor",
        [](const Tensor& host, const Tensor& device, QueueToUse queue) {
            const QueueScope scope(queue);
            copy_to_device(host, device);
        },
        "host_tensor"_a, "device_tensor"_a, optional_arg("cq_id"), WithoutGil(),
        "Overwrites a device tensor, which keeps its address.");
    module.def(
        "copy_device_to_host_tensor",
        [](const Tensor& device, const Tensor& host, bool blocking, QueueToUse queue) {
            const QueueScope scope(queue);
            copy_to_host(device, host, blocking);
        },
        "device_tensor"_a, "host_tensor"_a, "blocking"_a = true, optional_arg("cq_id"), WithoutGil(),
        "Overwrites a host tensor.");
    module.def("deallocate", &ttnn::deallocate, "tensor"_a, "force"_a = true, WithoutGil(),
               "Frees a tensor's device memory. With `force`, its views die with it.");
    module.def("reallocate", &ttnn::reallocate, "tensor"_a, optional_arg("memory_config"), WithoutGil(),
               "Moves a tensor to newly allocated memory, and frees the old.");
    module.def("move", &ttnn::move, "input_tensor"_a, nb::kw_only(), optional_arg("memory_config"), WithoutGil(),
               "Moves a tensor to newly allocated memory, and frees the old.");
    module.def("get_memory_config", &Tensor::memory_config, "tensor"_a, "A tensor's memory config.");
}

void bind_copies(nb::module_& module) {
    module.def(
        "to_layout",
        [](const Tensor& tensor, Layout layout, const OptionalDataType& dtype, const OptionalMemoryConfig& memory,
           CoresToUse cores,
           double pad_value) { return ttnn::to_layout(tensor, layout, dtype, memory, cores, pad_value); },
        "tensor"_a, "layout"_a, optional_arg("dtype"), optional_arg("memory_config"), optional_arg("sub_core_grids"),
        "pad_value"_a = 0.0, WithoutGil(), "The tensor in rows or in tiles; itself if it already is.");
    module.def("to_memory_config", &ttnn::to_memory_config, "tensor"_a, "memory_config"_a, optional_arg("dtype"),
               optional_arg("output_tensor"), WithoutGil(),
               "The tensor in other memory; itself if it is already there.");
    module.def("to_dtype", &ttnn::to_dtype, "tensor"_a, "dtype"_a, WithoutGil(), "A host tensor in another dtype.");
    bind_op<Typecast>(module);
    module.def(
        "typecast",
        [](const Tensor& input, DataType from, DataType dtype, const OptionalMemoryConfig& memory,
           const OptionalTensor& output, CoresToUse cores) {
            CARD_REQUIRES(from == input.dtype(), "typecast: the input is {}, but input_dtype is {}", input.dtype(),
                          from);
            return launch(Typecast{input, dtype, memory, output, cores});
        },
        "input_tensor"_a, "input_dtype"_a, "output_dtype"_a, nb::kw_only(), optional_arg("memory_config"),
        optional_arg("output_tensor"), optional_arg("sub_core_grids"), WithoutGil(),
        "The same, checking the input's dtype.");
    module.def("assign",
               nb::overload_cast<const Tensor&, const MemoryConfig&, const OptionalDataType&, const OptionalTensor&>(
                   &ttnn::assign),
               "input_tensor"_a, nb::kw_only(), "memory_config"_a, optional_arg("dtype"), optional_arg("output_tensor"),
               WithoutGil(), "A copy in the given memory.");
    module.def("assign", &ttnn::copy, "input_a"_a, "input_b"_a, WithoutGil(),
               "Overwrites `input_b` with the values of `input_a`.");
    module.def("_typecast", &ttnn::typecast, "input_tensor"_a, "dtype"_a, optional_arg("memory_config"),
               optional_arg("optional_output_tensor"), WithoutGil(), "The values in another dtype.");
    bind_op<Clone>(module);
    module.def("copy", &ttnn::copy, "input_a"_a, "input_b"_a, WithoutGil(),
               "Overwrites `input_b` with the values of `input_a`.");
    module.def(
        "fill_implicit_tile_padding",
        [](const Tensor& input, double value, const OptionalMemoryConfig& memory) {
            return ttnn::fill_implicit_tile_padding(input, value, memory);
        },
        "input_tensor"_a, "fill_value"_a, nb::kw_only(), optional_arg("memory_config"), WithoutGil(),
        "Writes a tensor's padding in place.");
}

void bind_sharding(nb::module_& module) {
    using ShardShape = std::array<uint32_t, 2>;
    using Aligned = const std::optional<bool>&;
    module.def(
        "interleaved_to_sharded",
        nb::overload_cast<const Tensor&, const MemoryConfig&, const OptionalDataType&, Aligned, const OptionalTensor&>(
            &ttnn::interleaved_to_sharded),
        "input_tensor"_a, "sharded_memory_config"_a, optional_arg("output_dtype"), nb::kw_only(),
        optional_arg("keep_l1_aligned"), optional_arg("preallocated_output"), WithoutGil(), "The tensor in shards.");
    module.def("interleaved_to_sharded",
               nb::overload_cast<const Tensor&, const ShardGrid&, ShardShape, TensorMemoryLayout, ShardOrientation,
                                 const OptionalDataType&, Aligned>(&ttnn::interleaved_to_sharded),
               "input_tensor"_a, "grid"_a, "shard_shape"_a, "shard_scheme"_a, "shard_orientation"_a,
               optional_arg("output_dtype"), nb::kw_only(), optional_arg("keep_l1_aligned"), WithoutGil(),
               "The tensor in shards of a given shape in L1.");
    module.def("sharded_to_interleaved", &ttnn::sharded_to_interleaved, "input_tensor"_a, optional_arg("memory_config"),
               optional_arg("output_dtype"), WithoutGil(), "The tensor in interleaved pages.");
    module.def("reshard", &ttnn::reshard, "input_tensor"_a, "output_memory_config"_a, optional_arg("output_tensor"),
               WithoutGil(), "A sharded tensor in other shards.");
    module.def("interleaved_to_sharded_partial", &ttnn::interleaved_to_sharded_partial, "input_tensor"_a, "grid"_a,
               "shard_shape"_a, "num_slices"_a, "slice_index"_a, "shard_scheme"_a, "shard_orientation"_a, nb::kw_only(),
               optional_arg("output_dtype"), WithoutGil(), "One of `num_slices` equal runs of rows, in shards.");
    module.def("sharded_to_interleaved_partial", &ttnn::sharded_to_interleaved_partial, "input_tensor"_a,
               "cache_tensor"_a, "num_slices"_a, "slice_index"_a, nb::kw_only(), optional_arg("memory_config"),
               optional_arg("output_dtype"), WithoutGil(),
               "Overwrites one of `num_slices` equal runs of the cache's rows.");
    module.def(
        "copy_host_to_device_tensor_partial",
        [](const Tensor& host, const Tensor& device, const CoreRangeSet& cores, QueueToUse queue) {
            const QueueScope scope(queue);
            ttnn::copy_host_to_device_tensor_partial(host, device, cores);
        },
        "host_tensor"_a, "device_tensor"_a, "logical_core_filter"_a, optional_arg("cq_id"), WithoutGil(),
        "Overwrites the shards of a device tensor that lie on the given cores.");
}

void bind_tiling(nb::module_& module) {
    module.def(
        "tilize",
        [](const Tensor& input, const OptionalMemoryConfig& memory, const OptionalDataType& dtype, bool multicore,
           bool low_perf, const std::optional<Tile>& tile, CoresToUse cores) {
            require_full_tile(tile);
            return launch(Tilize{input, memory, dtype, multicore, low_perf, cores});
        },
        "input_tensor"_a, nb::kw_only(), optional_arg("memory_config"), optional_arg("dtype"), "use_multicore"_a = true,
        "use_low_perf"_a = false, optional_arg("tile"), optional_arg("sub_core_grids"), WithoutGil(),
        "Rows to tiles; the height and width are multiples of 32.");
    module.def(
        "tilize_with_val_padding",
        [](const Tensor& input, const Dims& shape, double value, const OptionalMemoryConfig& memory,
           const OptionalDataType& dtype, bool multicore, CoresToUse cores) {
            return launch(TilizePadded{input, shape_of("tilize_with_val_padding", shape), value, memory, dtype,
                                       multicore, cores});
        },
        "input_tensor"_a, "output_tensor_shape"_a, "pad_value"_a, nb::kw_only(), optional_arg("memory_config"),
        optional_arg("dtype"), "use_multicore"_a = true, optional_arg("sub_core_grids"), WithoutGil(),
        "Rows to tiles with a given padded shape; the logical shape stays.");
    module.def(
        "tilize_with_zero_padding",
        [](const Tensor& input, const OptionalMemoryConfig& memory, const OptionalDataType& dtype, bool multicore,
           CoresToUse cores) { return launch(TilizePadded{input, std::nullopt, 0, memory, dtype, multicore, cores}); },
        "input_tensor"_a, nb::kw_only(), optional_arg("memory_config"), optional_arg("output_dtype"),
        "use_multicore"_a = true, optional_arg("sub_core_grids"), WithoutGil(), "Rows to tiles, padded with zeros.");
    bind_op<Untilize>(module);
    module.def(
        "untilize_with_unpadding",
        [](const Tensor& input, const Dims& end, const OptionalMemoryConfig& memory, bool multicore, CoresToUse cores) {
            return launch(unpadding(input, shape_of("untilize_with_unpadding", end), memory, multicore, cores));
        },
        "input_tensor"_a, "output_tensor_end"_a, nb::kw_only(), optional_arg("memory_config"), "use_multicore"_a = true,
        optional_arg("sub_core_grids"), WithoutGil(), "Tiles to rows, cut at an inclusive end.");
}

}  // namespace

void bind_conversion(nb::module_& module) {
    bind_transfers(module);
    bind_copies(module);
    bind_sharding(module);
    bind_tiling(module);
}

const Family kConversionFamily(bind_conversion);

}  // namespace tilework::python
