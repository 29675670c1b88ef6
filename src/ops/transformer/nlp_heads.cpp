#include "tilework/ops/transformer/nlp_heads.hpp"

#include "tilework/base/math.hpp"
#include "tilework/device/work_split.hpp"
#include "tilework/ops/movement/permute.hpp"
#include "tilework/ops/movement/windows.hpp"
#include "tilework/ops/transformer/head_moves.hpp"
#include "tilework/ops/transformer/operands.hpp"
#include "tilework/tensor/copy.hpp"

namespace tilework {
namespace {

using SuppliedHeads = std::optional<std::vector<OptionalTensor>>;

OptionalTensor supplied_heads(std::string_view op, const SuppliedHeads& outputs, size_t index) {
    if (!outputs || outputs->empty()) {
        return std::nullopt;
    }
    TT_FATAL(outputs->size() == 3, "{}: output_tensors must be three, but are {}", op, outputs->size());
    return (*outputs)[index];
}

uint32_t head_size_of(std::string_view op, const Shape& shape, uint64_t heads) {
    TT_FATAL(heads != 0 && shape[3] != 0 && shape[3] % (heads * kTileSide) == 0,
             "{}: Unsupported input shape {}: it must be divisible into {} heads of whole tiles", op, shape, heads);
    return static_cast<uint32_t>(shape[3] / heads);
}

CoreRangeSet all_cores_of(const Tensor& tensor) {
    const CoreCoord grid = tensor.device()->compute_with_storage_grid_size();
    return CoreRange({0, 0}, {grid.x - 1, grid.y - 1});
}

/// `count` shards in L1, on the cores of `grid` that follow the first `skipped`, row by row.
MemoryConfig shards_on(std::string_view op, TensorMemoryLayout layout, const CoreRangeSet& grid, uint32_t skipped,
                       uint32_t count, std::array<uint32_t, 2> shard) {
    TT_FATAL(count != 0 && uint64_t{skipped} + count <= grid.num_cores(),
             "{}: the result needs {} cores, but the grid has {}", op, uint64_t{skipped} + count, grid.num_cores());
    const CoreCoord start = corerange_to_cores(grid, skipped + 1, true).back();
    return {layout, BufferType::L1,
            ShardSpec(num_cores_to_corerangeset_in_subcoregrids(start, count, grid, true), shard,
                      ShardOrientation::ROW_MAJOR)};
}

}  // namespace
}  // namespace tilework

namespace ttnn::TILEWORK_CURRENT::experimental {

using namespace tilework;

std::tuple<Tensor, Tensor, Tensor> nlp_create_qkv_heads(const Tensor& input, const OptionalTensor& input_kv,
                                                        uint32_t num_heads, std::optional<uint32_t> num_kv_heads,
                                                        bool transpose_k_heads, bool kv_tied,
                                                        const OptionalMemoryConfig& memory_config,
                                                        const SuppliedHeads& output_tensors) {
    constexpr std::string_view op = "nlp_create_qkv_heads";
    const Tensor& kv = input_kv ? *input_kv : input;
    require_tiled_4d(op, "the input", input);
    require_tiled_4d(op, "input_kv", kv);
    const Shape& shape = input.logical_shape();
    const uint32_t kv_heads = num_kv_heads.value_or(num_heads);
    const uint32_t sections = kv_tied ? 1 : 2;
    TT_FATAL(shape[1] == 1 && num_heads != 0 && kv_heads != 0,
             "{}: Unsupported input {} for {} and {} heads: it must be [B, 1, S, width]", op, shape, num_heads,
             kv_heads);
    const uint32_t size = head_size_of(op, shape, num_heads + (input_kv ? 0 : uint64_t{sections} * kv_heads));
    TT_FATAL(kv.dtype() == input.dtype(), "{}: KV tensor dtype must be same as Q tensor dtype!", op);
    TT_FATAL(!input_kv || kv.logical_shape() == Shape(std::array<uint64_t, 4>{shape[0], 1, shape[2],
                                                                              uint64_t{sections} * kv_heads * size}),
             "{}: {} does not hold {} key and value heads for the queries {}", op, kv.logical_shape(), kv_heads, shape);
    const MemoryConfig memory = memory_config.value_or(input.memory_config());

    HeadPlaces queries{0};
    HeadPlaces keys{input_kv ? 0 : num_heads};
    HeadPlaces values{keys.first + (sections - 1) * kv_heads};
    if (input.is_sharded()) {
        TT_FATAL(memory.is_sharded() && memory.memory_layout() != TensorMemoryLayout::WIDTH_SHARDED,
                 "{}: Output memory config must be sharded and not WIDTH_SHARDED but got {}", op, memory);
        TT_FATAL(!transpose_k_heads, "{}: Transpose K heads must be false for a sharded input", op);
        TT_FATAL(num_heads % kv_heads == 0, "{}: {} query heads do not divide among {} key heads", op, num_heads,
                 kv_heads);
        const uint32_t group = input_kv ? 0 : num_heads / kv_heads;
        queries = input_kv ? queries : HeadPlaces{0, group, group + sections};
        keys = {group, 1, group + sections};
        values = {group + sections - 1, 1, group + sections};
    } else {
        TT_FATAL(!memory.is_sharded(), "{}: Output memory config layout must be INTERLEAVED but got {}", op, memory);
    }

    const auto split = [&](const Tensor& from, HeadPlaces places, uint32_t heads, const MemoryConfig& config,
                           const OptionalTensor& supplied) {
        const Shape result{shape[0], heads, shape[2], size};
        Tensor output =
            make_output(op, from, {result, input.dtype(), Layout::TILE},
                        config.is_sharded() ? shards_on(op, TensorMemoryLayout::HEIGHT_SHARDED, all_cores_of(input), 0,
                                                        heads, {shape[0] * round_up(shape[2], kTileSide), size})
                                            : config,
                        supplied);
        split_heads_into(op, from, places, output);
        return output;
    };
    const Tensor query = split(input, queries, num_heads, memory, supplied_heads(op, output_tensors, 0));
    Tensor key;
    if (transpose_k_heads) {
        key = make_output(op, kv, {{shape[0], kv_heads, size, shape[2]}, input.dtype(), Layout::TILE}, memory,
                          supplied_heads(op, output_tensors, 1));
        swap_with_last(op, split(kv, keys, kv_heads, DRAM_MEMORY_CONFIG, std::nullopt), 2, input.dtype(), key);
    } else {
        key = split(kv, keys, kv_heads, memory, supplied_heads(op, output_tensors, 1));
    }
    return {query, key, split(kv, values, kv_heads, memory, supplied_heads(op, output_tensors, 2))};
}

std::tuple<Tensor, Tensor, Tensor> nlp_create_qkv_heads_decode(
    const Tensor& input, uint32_t num_heads, std::optional<uint32_t> num_kv_heads, const SuppliedHeads& output_tensors,
    std::optional<bool> overlap_qk_coregrid, const OptionalTensor& batch_offset, std::optional<uint32_t> slice_size,
    const OptionalMemoryConfig& memory_config) {
    constexpr std::string_view op = "nlp_create_qkv_heads_decode";
    require_tiled_4d(op, "the input", input);
    const Shape& shape = input.logical_shape();
    const uint32_t kv_heads = num_kv_heads.value_or(num_heads);
    TT_FATAL(!is_block_float(input.dtype()), "{}: Unsupported data format {}", op, input.dtype());
    TT_FATAL(matrix_count(shape) == 1 && shape[2] <= kTileSide,
             "{}: Unsupported input shape = {}: it must be [1, 1, at most 32 users, width]", op, shape);
    TT_FATAL(!input.is_sharded() || input.memory_config().memory_layout() == TensorMemoryLayout::WIDTH_SHARDED,
             "{}: the input is in {}. It must be width sharded", op, input.memory_config());
    TT_FATAL(num_heads >= kv_heads && kv_heads != 0,
             "{}: num_q_heads={} must be greater than or equal to num_kv_heads={}, which must be positive", op,
             num_heads, kv_heads);
    TT_FATAL(batch_offset.has_value() == slice_size.has_value(),
             "{}: Both batch_offset and slice_size must be provided or neither", op);
    TT_FATAL(!batch_offset || (batch_offset->logical_volume() == 1 && !is_floating_point(batch_offset->dtype())),
             "{}: batch_offset must be unary tensor of integers", op);
    const uint32_t size = head_size_of(op, shape, num_heads + uint64_t{2} * kv_heads);
    const uint32_t users = slice_size.value_or(shape[2]);
    const std::optional<ShardSpec> asked = memory_config ? memory_config->shard_spec() : std::nullopt;
    const CoreRangeSet grid = asked ? asked->grid : all_cores_of(input);
    const bool keys_apart = input.is_sharded() && !overlap_qk_coregrid.value_or(true);

    OperandList operands{{input}};
    const auto offset = operands.add(op, batch_offset);
    const auto split = [&](size_t index, uint32_t first_head, uint32_t heads, uint32_t skipped_cores) {
        const MemoryConfig memory = shards_on(op, TensorMemoryLayout::HEIGHT_SHARDED, grid, skipped_cores, users,
                                              {round_up(heads, kTileSide), size});
        Tensor output = make_output(op, input, {{1, users, heads, size}, input.dtype(), Layout::TILE}, memory,
                                    supplied_heads(op, output_tensors, index));
        launch(op, operands.tensors, output, [=](std::span<const Pages> inputs, const Pages& out) {
            const double first_user = offset.index ? read_numbers(*offset.in(inputs))[0] : 0;
            TT_FATAL(first_user >= 0 && first_user + users <= inputs[0].height(),
                     "{}: {} users from batch_offset {} on are outside the input {}", op, users, first_user,
                     inputs[0].shape());
            produce_copy(inputs[0], out, std::nullopt, [&](const Block& block, Lane* lanes, size_t stride) {
                const auto user = static_cast<uint32_t>(first_user) + static_cast<uint32_t>(block.matrix);
                for (uint32_t row = 0; row < block.rows; ++row) {
                    inputs[0].read({0, user, (first_head + block.row + row) * size + block.col, 1, block.cols},
                                   lanes + row * stride, stride);
                }
            });
        });
        return output;
    };
    return {split(0, 0, num_heads, 0), split(1, num_heads, kv_heads, keys_apart ? users : 0),
            split(2, num_heads + kv_heads, kv_heads, 0)};
}

Tensor nlp_concat_heads(const Tensor& input, const OptionalMemoryConfig& memory_config) {
    constexpr std::string_view op = "nlp_concat_heads";
    require_tiled_4d(op, "the input", input);
    const Shape& shape = input.logical_shape();
    MemoryConfig memory = memory_config.value_or(input.memory_config());
    if (const auto& shard = input.shard_spec(); input.is_sharded() && shard) {
        const uint32_t height = input.padded_shape()[2];
        TT_FATAL(shard->shape[1] == input.padded_shape()[3] && height != 0 && shard->shape[0] % height == 0,
                 "{}: each shard must hold whole heads of {}, but it is in {}", op, shape, input.memory_config());
        TT_FATAL(memory.memory_layout() != TensorMemoryLayout::HEIGHT_SHARDED,
                 "{}: Output memory config layout must not be HEIGHT_SHARDED but got {}", op, memory);
        if (memory.is_sharded()) {
            memory = memory.with_shard_spec(
                ShardSpec(shard->grid, {height, shard->shape[0] / height * shard->shape[1]}, shard->orientation));
        }
    } else {
        TT_FATAL(!memory.is_sharded(), "{}: Output memory config layout must be INTERLEAVED but got {}", op, memory);
    }
    const Shape joined(std::array<uint64_t, 4>{shape[0], 1, shape[2], uint64_t{shape[1]} * shape[3]});
    Tensor output = make_output(op, input, {joined, input.dtype(), Layout::TILE}, memory);
    join_heads_into(op, {input}, output);
    return output;
}

Tensor nlp_concat_heads_decode(const Tensor& input, uint32_t num_heads, const OptionalMemoryConfig& /*memory_config*/,
                               const OptionalTensor& output_tensor, const std::optional<CoreRangeSet>& sub_core_grids) {
    constexpr std::string_view op = "nlp_concat_heads_decode";
    require_tiled_4d(op, "the input", input);
    const Shape& shape = input.logical_shape();
    TT_FATAL(!is_block_float(input.dtype()), "{}: Unsupported data format {}", op, input.dtype());
    TT_FATAL(shape[0] == 1 && shape[1] <= kTileSide && num_heads <= shape[2] && shape[3] % kTileSide == 0,
             "{}: the input must be [1, at most 32 users, at least {} heads, whole tiles], but is {}", op, num_heads,
             shape);
    TT_FATAL(input.memory_config().memory_layout() == TensorMemoryLayout::HEIGHT_SHARDED,
             "{}: Input tensor must be sharded, and HEIGHT_SHARDED, but is in {}", op, input.memory_config());
    const uint32_t size = shape[3];
    const MemoryConfig memory =
        shards_on(op, TensorMemoryLayout::WIDTH_SHARDED, sub_core_grids.value_or(all_cores_of(input)), 0, num_heads,
                  {kTileSide, size});
    Tensor output = make_output(op, input, {{1, 1, kTileSide, num_heads * size}, input.dtype(), Layout::TILE}, memory,
                                output_tensor);
    launch(op, {input}, output, [=](std::span<const Pages> inputs, const Pages& out) {
        const Scratch row(out.width());
        for (uint32_t user = 0; user < kTileSide; ++user) {
            if (user < inputs[0].shape()[1]) {
                inputs[0].read({user, 0, 0, num_heads, size}, row.data(), size);
            } else {
                std::fill_n(row.data(), out.width(), 0);
            }
            out.write({0, user, 0, 1, out.width()}, row.data(), out.width());
        }
    });
    return output;
}

Tensor nlp_kv_cache_load_slice(const Tensor& input, uint32_t seq_len_start, uint32_t seq_len_end,
                               const OptionalMemoryConfig& /*memory_config*/, const OptionalTensor& output_tensor) {
    constexpr std::string_view op = "nlp_kv_cache_load_slice";
    require_tiled_4d(op, "the input", input);
    const Shape& shape = input.logical_shape();
    TT_FATAL(seq_len_start < seq_len_end && seq_len_end <= shape[2], "{}: positions {} to {} are not inside {}", op,
             seq_len_start, seq_len_end, shape);
    TT_FATAL(seq_len_start % kTileSide == 0 && seq_len_end % kTileSide == 0,
             "{}: Can only unpad tilized tensor with full tiles, but the positions are {} to {}", op, seq_len_start,
             seq_len_end);
    const MemoryConfig memory = shards_on(op, TensorMemoryLayout::HEIGHT_SHARDED, all_cores_of(input), 0,
                                          shape[0] * shape[1], {seq_len_end - seq_len_start, input.padded_shape()[3]});
    return on_behalf_of(op, [&] {
        return slice(input, {0, 0, seq_len_start, 0}, {shape[0], shape[1], seq_len_end, shape[3]}, {}, memory,
                     output_tensor);
    });
}

}  // namespace ttnn::TILEWORK_CURRENT::experimental
