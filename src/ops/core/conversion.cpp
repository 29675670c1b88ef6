#include "tilework/ops/core/conversion.hpp"

#include "tilework/device/mesh_state.hpp"
#include "tilework/ops/common.hpp"
#include "tilework/ops/core/card.hpp"
#include "tilework/ops/core/conversion_ops.hpp"
#include "tilework/ops/core/shared_exponents.hpp"

namespace tilework {
namespace {

std::optional<Tensor> itself_if(bool stays, const Tensor& tensor) {
    return stays ? std::optional(tensor) : std::nullopt;
}

/// A result with the input's shape.
Tensor recast(std::string_view op, const Tensor& input, DataType dtype, Layout layout,
              const OptionalMemoryConfig& memory, const OptionalTensor& supplied = std::nullopt) {
    return make_output(op, input, {input.logical_shape(), dtype, layout, std::nullopt, input.tensor_spec().tile()},
                       memory, supplied);
}

void run_conversion(const Run& run, const Tensor& input, std::optional<Lane> pad = std::nullopt) {
    if (!convert_with_cards_padding(run, input, pad)) {
        convert_pages(run[input], run.result(), pad, input.device() == nullptr);
    }
}

/// Of ops that fill a tensor which their caller has made.
Tensor plan_filling(Planner& card, const Tensor& from, const Tensor& to) {
    moving_program(card, "CopyDeviceOperation", from, to);
    return to;
}

struct ConvertInto {
    static constexpr OpInfo kOp{.name = "convert_into", .runs_on_host = true};
    Tensor from;
    Tensor to;
    std::string op;
    std::optional<Lane> padding;
    TILEWORK_ARGUMENTS(from, to, op, padding)

    std::string_view name() const { return op; }
    Tensor results() const { return overwritten(to); }
    Tensor plan(Planner& card) const { return plan_filling(card, from, to); }
    void run(const Run& run) const { convert_pages(run[from], run.result(), padding, from.device() == nullptr); }
};

/// A card's `reallocate` is one program. Ours may take two copies, of which the first stands for that. With no buffers
/// they always fit, which it counts on once it has freed its input.
struct Reallocation {
    static constexpr OpInfo kOp{.name = "reallocate"};
    Tensor from;
    Tensor to;
    OptionalMemoryConfig destination;  // given to the first
    TILEWORK_ARGUMENTS(from, to, destination)

    Tensor results() const { return overwritten(to); }
    Tensor plan(Planner& card) const {
        const Tensor moved(from.tensor_spec().with_memory_config(destination.value_or(to.memory_config())),
                           to.storage());
        const CoreRangeSet cores = moved.has_2d_shards() && moved.memory_config().is_l1()
                                       ? shards_of(moved).grid
                                       : card.cores_for(moved.tensor_spec().page_grid().pages());
        moving_program(card, "MoveDeviceOperation", cores, from, moved).runs_on_card = destination.has_value();
        return to;
    }
    void run(const Run& run) const { convert_pages(run[from], run.result(), Lane{}, false); }
};

struct CopyWindows {
    static constexpr OpInfo kOp{.name = "copy_windows", .runs_on_host = true};
    Tensors sources;
    std::vector<Window> windows;
    Tensor to;
    std::string op;
    std::optional<Lane> background;
    TILEWORK_ARGUMENTS(sources, windows, to, op, background)

    std::string_view name() const { return op; }
    Tensor results() const { return overwritten(to); }
    Tensor plan(Planner& card) const { return plan_filling(card, sources.front(), to); }
    void run(const Run& run) const { copy_through_windows(pages_of(run, sources), windows, run.result(), background); }
};

struct ToDtype {
    static constexpr OpInfo kOp{.name = "to_dtype", .runs_on_host = true};
    Tensor tensor;
    DataType dtype;
    TILEWORK_ARGUMENTS(tensor, dtype)

    std::optional<Tensor> view() const { return itself_if(dtype == tensor.dtype(), tensor); }
    Tensor results() const {
        return recast(kOp.name, tensor, dtype, is_block_float(dtype) ? Layout::TILE : tensor.layout(), std::nullopt);
    }
    Tensor plan(Planner& /*card*/) const { return results(); }
    void run(const Run& run) const { convert_pages(run[tensor], run.result(), 0, true); }
};

}  // namespace

void convert_into(std::string_view op, const Tensor& from, const Tensor& to, std::optional<Scalar> pad_value) {
    launch(ConvertInto{from, to, std::string(op), padding_lane(op, pad_value, to.dtype())});
}

void copy_windows(std::string_view op, std::span<const Tensor> sources, std::vector<Window> windows, const Tensor& to,
                  std::optional<Scalar> background) {
    launch(CopyWindows{Tensors(sources.begin(), sources.end()), std::move(windows), to, std::string(op),
                       padding_lane(op, background, to.dtype())});
}

std::optional<Tensor> ToLayout::view() const { return itself_if(layout == tensor.layout(), tensor); }

DataType ToLayout::result_type() const {
    const DataType kept = layout == Layout::TILE ? tensor.dtype() : regrouping_dtype(tensor.dtype());
    return tensor.device() != nullptr ? dtype.value_or(kept) : kept;
}

Tensor ToLayout::results() const {
    padding_lane(kOp.name, pad_value, result_type());
    return recast(kOp.name, tensor, result_type(), layout, memory_config);
}

void ToLayout::run(const Run& run) const {
    run_conversion(run, tensor, padding_lane(kOp.name, pad_value, result_type()));
}

std::string_view Relocate::name() const {
    constexpr std::array kNames{"to_memory_config",       "copy",   "assign", "interleaved_to_sharded",
                                "sharded_to_interleaved", "reshard"};
    return kNames[static_cast<size_t>(route)];
}

std::optional<Tensor> Relocate::view() const {
    return itself_if(route == Route::Any ? memory_config == tensor.memory_config() && !output_tensor
                                         : route == Route::FromShards && !tensor.has_2d_shards(),
                     tensor);
}

Tensor Relocate::results() const {
    return recast(name(), tensor, result_dtype(dtype, output_tensor, tensor.dtype()), tensor.layout(), memory_config,
                  output_tensor);
}

void Relocate::run(const Run& run) const { run_conversion(run, tensor); }

Tensor Typecast::results() const {
    return recast(kOp.name, input_tensor, dtype, input_tensor.layout(), memory_config, output_tensor);
}

void Typecast::run(const Run& run) const { run_conversion(run, input_tensor); }

Tensor Clone::results() const {
    return recast(kOp.name, input, dtype.value_or(input.dtype()), input.layout(), memory_config);
}

void Clone::run(const Run& run) const { run_conversion(run, input); }

std::optional<Tensor> FillPadding::view() const {
    const Shape& shape = input_tensor.logical_shape();
    return itself_if(shape.from_end(1) % kTileSide == 0 && shape.from_end(2) % kTileSide == 0, input_tensor);
}

Tensor FillPadding::results() const {
    const DataType dtype = input_tensor.dtype();
    padding_lane(kOp.name, fill_value, dtype);
    return is_block_float(dtype) ? recast(kOp.name, input_tensor, dtype, Layout::TILE, std::nullopt) : input_tensor;
}

void FillPadding::run(const Run& run) const {
    run_conversion(run, input_tensor, padding_lane(kOp.name, fill_value, input_tensor.dtype()));
}

Tensor Tilize::results() const {
    const Shape& padded = input_tensor.padded_shape();
    return make_output(kOp.name, input_tensor,
                       {input_tensor.logical_shape(), dtype.value_or(input_tensor.dtype()), Layout::TILE,
                        input_tensor.tensor_spec().has_extra_padding() ? std::optional(padded) : std::nullopt},
                       memory_config);
}

/// Padding that is already there is data to this op.
void Tilize::run(const Run& run) const {
    const Pages in = run[input_tensor].with_padding();
    const Pages out = run.result().with_padding();
    in.shape() == out.shape() ? convert_pages(in, out) : convert_pages(run[input_tensor], run.result(), 0);
}

std::optional<Tensor> TilizePadded::view() const { return itself_if(input.layout() == Layout::TILE, input); }

Tensor TilizePadded::results() const {
    CARD_REQUIRES(
        !padded_shape || (padded_shape->from_end(1) % kTileSide == 0 && padded_shape->from_end(2) % kTileSide == 0),
        "the height and width of the output {} must be divisible by the tile's 32", padded_shape.value_or(Shape()));
    const DataType type = dtype.value_or(input.dtype());
    padding_lane(name(), pad_value, type);
    return make_output(name(), input, {input.logical_shape(), type, Layout::TILE, padded_shape}, memory_config);
}

void TilizePadded::run(const Run& run) const {
    run_conversion(run, input, padding_lane(name(), pad_value, dtype.value_or(input.dtype())));
}

Tensor Untilize::results() const {
    return recast(kOp.name, input_tensor, regrouping_dtype(input_tensor.dtype()), Layout::ROW_MAJOR, memory_config);
}

void Untilize::run(const Run& run) const { run_conversion(run, input_tensor, 0); }

Shape Unpad::result_shape() const {
    const Shape& padded = input.padded_shape();
    CARD_REQUIRES(end.rank() == input.logical_shape().rank(), "the end {} must have the rank of {}", end,
                  input.logical_shape());
    Shape shape;
    for (auto n = static_cast<uint32_t>(end.rank()); n > 0; --n) {
        CARD_REQUIRES(end.from_end(n) < padded.from_end(n), "the inclusive end {} lies outside the padded {}", end,
                      padded);
        shape.push_back(end.from_end(n) + 1);
    }
    return shape;
}

Unpad unpadding(const Tensor& input, const Shape& end, const OptionalMemoryConfig& memory, bool use_multicore,
                const std::optional<CoreRangeSet>& cores) {
    const Shape& padded = input.padded_shape();
    const bool shows_padding = end.rank() == padded.rank() && end.rank() == input.logical_shape().rank() &&
                               !std::ranges::equal(end, input.logical_shape(), std::less());
    // Through a view, the sanitizer sees that padding is read.
    return {shows_padding ? input.reshape(padded, padded) : input, end, memory, use_multicore, cores};
}

Tensor Unpad::results() const {
    return make_output(kOp.name, input, {result_shape(), regrouping_dtype(input.dtype()), Layout::ROW_MAJOR},
                       memory_config);
}

void Unpad::run(const Run& run) const {
    const Window whole{.sees_padding = true};
    copy_through_windows({&run[input], 1}, {&whole, 1}, run.result(), std::nullopt);
}

}  // namespace tilework

namespace ttnn_builtin::ops {

using namespace tilework;

Tensor to_device(const Tensor& tensor, MeshDevice* device, const OptionalMemoryConfig& memory_config) {
    return tensor.to_device(device, memory_config);
}

Tensor reallocate(const Tensor& tensor, const OptionalMemoryConfig& memory_config) {
    constexpr std::string_view op = "reallocate";
    require_on_device(op, tensor);
    const auto moved_to = [&](const Tensor& from, const MemoryConfig& memory, const OptionalMemoryConfig& destination) {
        Tensor to = make_output(op, from, {from.logical_shape(), from.dtype(), from.layout()}, memory);
        launch(Reallocation{from, to, destination});
        return to;
    };
    if (tensor.storage().in_op) {
        return memory_config ? to_memory_config(tensor, *memory_config) : tensor;
    }
    // A config that cannot hold the tensor is refused while the tensor is still whole.
    const MemoryConfig memory = on_behalf_of(op, [&] {
        const MemoryConfig asked = memory_config.value_or(tensor.memory_config());
        const TensorSpec moved = tensor.tensor_spec().with_memory_config(
            asked.shard_spec() || !asked.has_2d_shards() ? asked : asked.with_shard_spec(tensor.shard_spec()));
        if (asked.buffer_type() == tensor.buffer()->buffer_type()) {
            tensor.device()->state().require_room_in_place_of(
                *tensor.buffer(),
                Placement(moved.page_grid(), tensor.device()->chip_spec(), asked.buffer_type(), moved.sharding()));
        }
        return moved.memory_config();
    });
    // Freeing it first makes room only in its own kind of memory. Then the values wait in DRAM meanwhile.
    const bool may_overlap = memory.buffer_type() == tensor.buffer()->buffer_type();
    const Tensor copied = moved_to(tensor, may_overlap ? DRAM_MEMORY_CONFIG : memory, memory);
    const bool is_placed =
        !may_overlap || (memory == DRAM_MEMORY_CONFIG && copied.buffer()->address() < tensor.buffer()->address());
    tensor.deallocate(true);
    return is_placed ? copied : moved_to(copied, memory, std::nullopt);
}

Tensor to_layout(const Tensor& tensor, Layout layout, const OptionalDataType& dtype,
                 const OptionalMemoryConfig& memory_config, const std::optional<CoreRangeSet>& sub_core_grids,
                 Scalar pad_value) {
    if (tensor.device() == nullptr && pad_value.value == 0) {
        return tensor.to_layout(layout);
    }
    return launch(ToLayout{tensor, layout, dtype, memory_config, sub_core_grids, pad_value});
}

Tensor to_memory_config(const Tensor& tensor, const MemoryConfig& memory_config, const OptionalDataType& dtype,
                        const OptionalTensor& output_tensor) {
    return launch(Relocate{tensor, memory_config, dtype, output_tensor});
}

Tensor to_dtype(const Tensor& tensor, DataType dtype) {
    CARD_REQUIRES(tensor.device() == nullptr, "to_dtype: only host tensors are supported; use typecast for this {}",
                  tensor.logical_shape());
    return launch(ToDtype{tensor, dtype});
}

Tensor typecast(const Tensor& input, DataType dtype, const OptionalMemoryConfig& memory_config,
                const OptionalTensor& output_tensor) {
    return launch(Typecast{input, dtype, memory_config, output_tensor});
}

Tensor clone(const Tensor& input, const OptionalDataType& dtype, const OptionalMemoryConfig& memory_config,
             const OptionalComputeConfig& compute_kernel_config) {
    return launch(Clone{input, dtype, memory_config, compute_kernel_config});
}

Tensor copy(const Tensor& source, const Tensor& destination) {
    return launch(Relocate{source, destination.memory_config(), std::nullopt, destination, Relocate::Route::Copy});
}

Tensor assign(const Tensor& input, const MemoryConfig& memory_config, const OptionalDataType& dtype,
              const OptionalTensor& output_tensor) {
    return launch(Relocate{input, memory_config, dtype, output_tensor, Relocate::Route::Assign});
}

Tensor fill_implicit_tile_padding(const Tensor& input, Scalar fill_value, const OptionalMemoryConfig& memory_config) {
    return launch(FillPadding{input, fill_value, memory_config});
}

Tensor tilize(const Tensor& input, const OptionalMemoryConfig& memory_config, const OptionalDataType& dtype,
              bool use_multicore) {
    return launch(Tilize{input, memory_config, dtype, use_multicore});
}

Tensor tilize_with_val_padding(const Tensor& input, const Shape& padded_shape, Scalar pad_value,
                               const OptionalMemoryConfig& memory_config, const OptionalDataType& dtype,
                               bool use_multicore) {
    return launch(TilizePadded{input, padded_shape, pad_value, memory_config, dtype, use_multicore});
}

Tensor tilize_with_zero_padding(const Tensor& input, const OptionalMemoryConfig& memory_config,
                                const OptionalDataType& dtype, bool use_multicore) {
    return launch(TilizePadded{input, std::nullopt, 0, memory_config, dtype, use_multicore});
}

Tensor untilize(const Tensor& input, const OptionalMemoryConfig& memory_config, bool use_multicore,
                bool /*use_pack_untilize*/) {
    return launch(Untilize{input, memory_config, use_multicore});
}

Tensor untilize_with_unpadding(const Tensor& input, const Shape& end, const OptionalMemoryConfig& memory_config,
                               bool use_multicore, bool /*use_pack_untilize*/) {
    return launch(unpadding(input, end, memory_config, use_multicore, std::nullopt));
}

}  // namespace ttnn_builtin::ops
