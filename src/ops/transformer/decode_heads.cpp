// Heads for decoding, where each user's are the rows of a shard.

#include "tilework/ops/transformer/card.hpp"
#include "tilework/ops/transformer/head_ops.hpp"
#include "tilework/ops/transformer/nlp_heads.hpp"
#include "tilework/tensor/copy.hpp"

namespace tilework {
namespace {

struct SplitUsersHeads {
    static constexpr OpInfo kOp{.name = "nlp_create_qkv_heads_decode"};
    Tensor input;
    uint32_t heads;
    uint32_t kv_heads;
    std::array<OptionalTensor, 3> outputs;
    bool overlaps;
    OptionalTensor batch_offset;
    std::optional<uint32_t> slice_size;
    std::optional<CoreRangeSet> cores;
    TILEWORK_ARGUMENTS(input, heads, kv_heads, outputs, overlaps, batch_offset, slice_size, cores)

    uint32_t head_size() const { return input.logical_shape()[3] / (heads + 2 * kv_heads); }
    uint32_t users() const { return slice_size.value_or(input.logical_shape()[2]); }

    QueryKeyValueTensors results() const {
        require_floats_of_rank("the input", input, 4);
        const Shape& shape = input.logical_shape();
        const uint64_t all_heads = heads + uint64_t{2} * kv_heads;
        CARD_REQUIRES(matrix_count(shape) == 1 && shape[2] <= kTileSide,
                      "Unsupported input shape = {}: it must be [1, 1, at most 32 users, width]", shape);
        CARD_REQUIRES(heads >= kv_heads && kv_heads != 0,
                      "num_q_heads={} must be greater than or equal to num_kv_heads={}, which must be positive", heads,
                      kv_heads);
        CARD_REQUIRES(shape[3] != 0 && shape[3] % (all_heads * kTileSide) == 0,
                      "Unsupported input shape {}: it must be divisible into {} heads of whole tiles", shape,
                      all_heads);
        CARD_REQUIRES(batch_offset.has_value() == slice_size.has_value(),
                      "Both batch_offset and slice_size must be provided or neither");
        CARD_REQUIRES(
            !batch_offset || (batch_offset->logical_volume() == 1 && !is_floating_point(batch_offset->dtype())),
            "batch_offset must be unary tensor of integers");
        const auto result = [&](size_t place, uint32_t count, uint32_t skipped_cores) {
            const MemoryConfig memory =
                shards_in_turn(TensorMemoryLayout::HEIGHT_SHARDED, cores.value_or(every_core_beside(input)),
                               skipped_cores, users(), {round_up(count, kTileSide), head_size()});
            require_apart(kOp.name, input, outputs[place]);
            return make_output(kOp.name, input, {{1, users(), count, head_size()}, input.dtype(), Layout::TILE}, memory,
                               outputs[place]);
        };
        return {result(0, heads, 0), result(1, kv_heads, input.has_2d_shards() && !overlaps ? users() : 0),
                result(2, kv_heads, 0)};
    }

    QueryKeyValueTensors plan(Planner& card) const {
        require_dtype_among("the input", input, {DataType::FLOAT32, DataType::BFLOAT16});
        require_tilized("the input", input);
        if (input.has_2d_shards()) {
            const ShardSpec shards = shards_of(input);
            CARD_REQUIRES(input.memory_config().memory_layout() == TensorMemoryLayout::WIDTH_SHARDED &&
                              shards.orientation == ShardOrientation::ROW_MAJOR,
                          "the input is in {}. It must be width sharded, and ROW_MAJOR", input.memory_config());
            CARD_REQUIRES(overlaps || head_size() % shards.shape[1] == 0,
                          "We don't support partial heads in shards when q and k heads are not overlapping, but heads "
                          "are {} wide and shards {}",
                          head_size(), shards.shape[1]);
        }
        QueryKeyValueTensors made = results();
        // Half a tile's row is less than DRAM can give at once on some chips, so each processor reads it in two steps.
        const uint64_t alignment = card.chip().dram_alignment;
        const bool is_staged = input.memory_config().is_dram() && uint64_t{16} * input.element_size() < alignment;
        card.program("NLPCreateQKVHeadsDecodeDeviceOperation", cores_working_on(card, std::get<0>(made), users()))
            .only_moves(Stream::kAllAtOnce)
            .buffer(is_staged ? 2 * alignment * (head_size() / kTileSide + 1) : 0)
            .buffer(batch_offset && input.has_2d_shards() ? kWideTileBytes : 0);
        return made;
    }

    void run(const Run& run) const {
        const Pages& in = run[input];
        const uint32_t size = head_size();
        const double first_user = batch_offset ? read_numbers(run[*batch_offset])[0] : 0;
        TT_FATAL(first_user >= 0 && first_user + users() <= in.height(),
                 "{} users from batch_offset {} on are outside the input {}", users(), first_user, in.shape());
        const std::array<uint32_t, 3> first_heads{0, heads, heads + kv_heads};
        for (size_t place = 0; place < first_heads.size(); ++place) {
            produce_copy(in, run.result(place), std::nullopt, [&](const Block& block, Lane* lanes, size_t stride) {
                const auto user = static_cast<uint32_t>(first_user) + static_cast<uint32_t>(block.matrix);
                for (uint32_t row = 0; row < block.rows; ++row) {
                    in.read({0, user, (first_heads[place] + block.row + row) * size + block.col, 1, block.cols},
                            lanes + row * stride, stride);
                }
            });
        }
    }
};

struct JoinUsersHeads {
    static constexpr OpInfo kOp{.name = "nlp_concat_heads_decode"};
    Tensor input;
    uint32_t heads;
    OptionalTensor output;
    std::optional<CoreRangeSet> cores;
    TILEWORK_ARGUMENTS(input, heads, output, cores)

    /// Among given cores, the result starts where the input does.
    uint32_t skipped_cores() const {
        if (!cores || !input.has_2d_shards()) {
            return 0;
        }
        const CoreCoord start = shards_of(input).grid.ranges().front().start_coord;
        const std::vector<CoreCoord> order = corerange_to_cores(*cores, std::nullopt, true);
        const auto found = std::ranges::find(order, start);
        CARD_REQUIRES(found != order.end(), "sub_core_grids must hold the input's first core, ({}, {})", start.x,
                      start.y);
        return static_cast<uint32_t>(found - order.begin());
    }

    Tensor results() const {
        require_floats_of_rank("the input", input, 4);
        require_apart(kOp.name, input, output);
        const Shape& shape = input.logical_shape();
        CARD_REQUIRES(shape[0] == 1 && shape[1] <= kTileSide && heads <= round_up(shape[2], kTileSide),
                      "the input must be [1, at most 32 users, at least {} heads, head size], but is {}", heads, shape);
        TT_FATAL(heads <= shape[2], "the input {} has fewer than {} heads", shape, heads);
        const uint32_t size = round_up(shape[3], kTileSide);
        const MemoryConfig memory =
            shards_in_turn(TensorMemoryLayout::WIDTH_SHARDED, cores.value_or(every_core_beside(input)), skipped_cores(),
                           heads, {kTileSide, size});
        return make_output(kOp.name, input, {{1, 1, kTileSide, heads * size}, input.dtype(), Layout::TILE}, memory,
                           output);
    }

    Tensor plan(Planner& card) const {
        require_dtype_among("the input", input, {DataType::FLOAT32, DataType::BFLOAT16});
        require_tilized("the input", input);
        CARD_REQUIRES(input.memory_config().memory_layout() == TensorMemoryLayout::HEIGHT_SHARDED,
                      "Input tensor must be sharded, and HEIGHT_SHARDED, but is in {}", input.memory_config());
        const ShardSpec shards = shards_of(input);
        const Shape& padded = input.padded_shape();
        CARD_REQUIRES(shards.shape[0] == padded[2] && shards.num_cores() == padded[1],
                      "Input core grid num_cores must be equal to num users, with one on each, but {} is in {}",
                      input.logical_shape(), input.memory_config());
        const auto& ranges = shards.grid.ranges();
        CARD_REQUIRES(
            cores || (ranges.size() == 1 && ranges.front().start_coord == CoreCoord(0, 0)),
            "Subcoregrids must be provided unless the input's cores are one rectangle at the origin, but it is in {}",
            input.memory_config());
        Tensor made = results();
        card.program("NLPConcatHeadsDecodeDeviceOperation", cores_working_on(card, made, heads))
            .only_moves(Stream::kAllAtOnce);
        return made;
    }

    void run(const Run& run) const {
        const Pages& in = run[input];
        const Pages& out = run.result();
        const Scratch row(out.width());
        for (uint32_t user = 0; user < kTileSide; ++user) {
            std::fill_n(row.data(), out.width(), 0);
            if (user < in.shape()[1]) {
                in.read({user, 0, 0, heads, in.width()}, row.data(), out.width() / heads);
            }
            out.write({0, user, 0, 1, out.width()}, row.data(), out.width());
        }
    }
};

struct LoadCacheSlice {
    static constexpr OpInfo kOp{.name = "nlp_kv_cache_load_slice"};
    Tensor input;
    uint32_t start;
    uint32_t end;
    OptionalTensor output;
    TILEWORK_ARGUMENTS(input, start, end, output)

    Tensor results() const {
        const Shape& shape = input.logical_shape();
        CARD_REQUIRES(shape.rank() == 4, "Input tensor must be 4D, but is {}", shape);
        require_apart(kOp.name, input, output);
        CARD_REQUIRES(start < end && end <= round_up(shape[2], kTileSide), "positions {} to {} are not inside {}",
                      start, end, shape);
        CARD_REQUIRES(start % kTileSide == 0 && end % kTileSide == 0,
                      "Can only unpad tilized tensor with full tiles, but the positions are {} to {}", start, end);
        const uint32_t width = round_up(shape[3], kTileSide);
        const MemoryConfig memory = shards_in_turn(TensorMemoryLayout::HEIGHT_SHARDED, every_core_beside(input), 0,
                                                   shape[0] * shape[1], {end - start, width});
        return make_output(kOp.name, input, {{shape[0], shape[1], end - start, width}, input.dtype(), Layout::TILE},
                           memory, output);
    }

    Tensor plan(Planner& card) const {
        require_tilized("the input", input);
        Tensor made = results();
        card.program("NlpKVCacheLoadSliceDeviceOperation", cores_working_on(card, made, tile_rows_in(made)));
        return made;
    }

    void run(const Run& run) const {
        const Pages& in = run[input];
        produce_copy(in, run.result(), std::nullopt, [&](Block block, Lane* lanes, size_t stride) {
            block.row += start;
            read_or_zero(in, block, lanes, stride);
        });
    }
};

}  // namespace
}  // namespace tilework

namespace ttnn_builtin::experimental {

using namespace tilework;

std::tuple<Tensor, Tensor, Tensor> nlp_create_qkv_heads_decode(
    const Tensor& input, uint32_t num_heads, std::optional<uint32_t> num_kv_heads,
    const std::optional<std::vector<OptionalTensor>>& output_tensors, std::optional<bool> overlap_qk_coregrid,
    const OptionalTensor& batch_offset, std::optional<uint32_t> slice_size, const OptionalMemoryConfig& memory_config) {
    const std::optional<ShardSpec> asked = memory_config ? memory_config->shard_spec() : std::nullopt;
    return launch(SplitUsersHeads{input, num_heads, num_kv_heads.value_or(num_heads),
                                  supplied_heads(SplitUsersHeads::kOp.name, output_tensors),
                                  overlap_qk_coregrid.value_or(true), batch_offset, slice_size,
                                  asked ? std::optional(asked->grid) : std::nullopt});
}

Tensor nlp_concat_heads_decode(const Tensor& input, uint32_t num_heads, const OptionalMemoryConfig& /*memory_config*/,
                               const OptionalTensor& output_tensor, const std::optional<CoreRangeSet>& sub_core_grids) {
    return launch(JoinUsersHeads{input, num_heads, output_tensor, sub_core_grids});
}

Tensor nlp_kv_cache_load_slice(const Tensor& input, uint32_t seq_len_start, uint32_t seq_len_end,
                               const OptionalMemoryConfig& /*memory_config*/, const OptionalTensor& output_tensor) {
    return launch(LoadCacheSlice{input, seq_len_start, seq_len_end, output_tensor});
}

}  // namespace ttnn_builtin::experimental
