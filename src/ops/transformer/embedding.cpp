#include "tilework/ops/transformer/embedding.hpp"

#include "tilework/card/work_split.hpp"
#include "tilework/memory/blocks.hpp"
#include "tilework/memory/row_copies.hpp"
#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/operands.hpp"
#include "tilework/ops/transformer/card.hpp"

namespace tilework {
namespace {

constexpr uint64_t kStagingBytes = 1 << 20;

void look_up_rows(const Pages& indices, const Pages& table, const Pages& out) {
    const std::vector<uint32_t> rows = checked_indices("embedding", indices, table.shape(), -2);
    copy_rows(table, out, out.width(), [&](const Block& block, std::span<RowStart> starts) {
        const size_t first = block.matrix * out.height() + block.row;
        for (size_t row = 0; row < starts.size(); ++row) {
            starts[row] = {rows[first + row], block.col};
        }
    });
}

Shape embedded_shape(const Shape& at, uint32_t width) {
    return at.rank() == 1 ? Shape{at[0], width} : Shape{at[0], at[-1], width};
}

/// Tiles that a core stages when it makes tiles of the rows as it reads them.
uint64_t staged_tiles(uint64_t across) {
    if (across * kNarrowTileBytes > kStagingBytes) {
        return uint64_t{2} * static_cast<uint32_t>(find_max_block_size(static_cast<uint32_t>(across), 64));
    }
    return across > 64 ? across : 2 * across;
}

void require_embedding_shards(const MemoryConfig& memory, bool makes_tiles, uint64_t rows, uint32_t width) {
    CARD_REQUIRES(makes_tiles || memory.memory_layout() == TensorMemoryLayout::HEIGHT_SHARDED,
                  "Embedding only supports height sharded Row Major outputs, and makes tiles at once only of whole "
                  "ones, but the result is in {}",
                  memory);
    const std::optional<ShardSpec>& shards = memory.shard_spec();
    if (!shards) {
        CARD_REFUSES("Sharded memory config must have a shard spec, but is {}", memory);
    }
    const auto [height, across] = shards->shape;
    CARD_REQUIRES(!makes_tiles ||
                      (height % kTileSide == 0 && across % kTileSide == 0 && rows % height == 0 && width % across == 0),
                  "shards of [{}, {}] must be whole tiles, and divide the result's {} rows and {} columns", height,
                  across, rows, width);
}

/// The one program, which gives bfloat16: in tiles if `makes_tiles` and the indices are in rows, and otherwise in rows.
Tensor plan_look_up(Planner& card, const EmbedTokens& call, const Tensor& table, bool makes_tiles) {
    const Tensor& indices = call.input_tensor;
    const uint32_t width = table.logical_shape()[-1];
    const MemoryConfig memory = call.memory_config.value_or(indices.memory_config());
    if (memory.has_2d_shards()) {
        require_embedding_shards(memory, makes_tiles, indices.physical_volume(), width);
    }
    const EmbeddingsType type = call.padding_idx ? EmbeddingsType::PADDED : call.embeddings_type;
    CARD_REQUIRES(type != EmbeddingsType::PADDED || call.padding_idx,
                  "Pad token must be specified when PADDED Embeddings Type is specified");
    CARD_REQUIRES(type != EmbeddingsType::BINARY || table.logical_shape()[-2] == 2,
                  "Weight tensor must have 2 embeddings for BINARY Embeddings Type, but is {}", table.logical_shape());
    const bool reads_tiles = indices.layout() == Layout::TILE;
    const Layout layout = makes_tiles && !reads_tiles ? Layout::TILE : Layout::ROW_MAJOR;
    Tensor output =
        call.output_tensor
            ? *call.output_tensor
            : card.allocate({embedded_shape(indices.logical_shape(), width), {DataType::BFLOAT16, layout, memory}});

    const uint64_t count = indices.logical_volume();
    const uint64_t alignment = indices.memory_config().is_dram() ? card.chip().dram_alignment : kL1Alignment;
    const uint64_t row = round_up(uint64_t{2} * width, alignment);
    const uint64_t rows_at_once = layout == Layout::TILE ? kTileSide : 1;
    const CoreRangeSet cores =
        reads_tiles ? card.cores_for(div_up(count, 16)) : cores_working_on(card, output, count / rows_at_once);
    CardProgram& program = card.program("EmbeddingsDeviceOperation", cores);
    if (reads_tiles) {
        program.buffer(2 * row).tiles(1, indices.dtype());
    } else if (makes_tiles) {
        const uint64_t across = output.has_2d_shards() ? shards_of(output).shape[1] / kTileSide : tiles_across(output);
        program.tiles((output.has_2d_shards() ? 1 : 2) * staged_tiles(across), DataType::BFLOAT16)
            .buffer(uint64_t{kTileSide} * indices.element_size());
    } else {
        if (output.has_2d_shards()) {
            const uint64_t staged = shards_of(output).shape[0] * aligned_row_bytes(card, output);
            CARD_REQUIRES(staged % row == 0,
                          "Embedding output staging buffer size {} B must be divisible by its entry size {} B; pad the "
                          "weight's rows to that",
                          staged, row);
        }
        program.buffer(output.has_2d_shards() ? 0 : std::min((count > cores.num_cores() ? 2 : 1) * row, kStagingBytes))
            .buffer(alignment / indices.element_size() * 32);
    }
    const uint64_t rows_at_hand = type == EmbeddingsType::BINARY ? 2 : uint64_t{type == EmbeddingsType::PADDED};
    program.buffer(rows_at_hand * round_up(uint64_t{2} * width, 32))
        .does({.packed_bytes =
                   layout == Layout::TILE ? div_up(tile_rows_in(output), cores.num_cores()) * kTileSide * row : 0,
               .streams = {Stream::reading(table, rows_at_once).of(count * row, count), Stream::writing(output)}});
    return output;
}

}  // namespace

Tensor EmbedTokens::results() const {
    const Shape& at = input_tensor.logical_shape();
    const Shape& table = weight.logical_shape();
    require_apart(kOp.name, weight, output_tensor);
    CARD_REQUIRES(is_floating_point(weight.dtype()), "Weights tensor must have BFLOAT16 dtype, but has {}",
                  weight.dtype());
    CARD_REQUIRES(table.rank() >= 2 && matrix_count(table) == 1, "the weight must be one matrix, but is {}", table);
    CARD_REQUIRES(at.rank() == 1 || (at.rank() >= 2 && at.volume() == uint64_t{at[0]} * at[-1]),
                  "the indices must be [S], [B, S] or [B, 1, 1, S], but are {}", at);
    const Layout made = layout.value_or(weight.layout());
    const OutputSpec spec{
        embedded_shape(at, table[-1]),
        result_dtype(made == Layout::TILE ? dtype : std::nullopt, output_tensor, regrouping_dtype(weight.dtype())),
        made};
    require_float_result(kOp.name, spec.dtype);
    return make_output(kOp.name, input_tensor, spec, memory_config, output_tensor);
}

Tensor EmbedTokens::plan(Planner& card) const {
    const Tensor table = ttnn::to_layout(weight, Layout::ROW_MAJOR);
    CARD_REQUIRES(input_tensor.dtype() == DataType::UINT32 || input_tensor.dtype() == DataType::BFLOAT16,
                  "Input must be UINT32 or BFLOAT16, but the indices are {}", input_tensor.dtype());
    CARD_REQUIRES(table.dtype() == DataType::BFLOAT16, "Weights tensor must have BFLOAT16 dtype, but has {}",
                  table.dtype());
    CARD_REQUIRES(!input_tensor.has_2d_shards(), "Embedding does not currently support sharded inputs");
    CARD_REQUIRES(!table.has_2d_shards(), "Embedding does not currently support sharded weights");
    const Layout wanted = layout.value_or(weight.layout());
    const DataType made = dtype.value_or(DataType::BFLOAT16);
    const bool is_whole_tiles =
        input_tensor.padded_shape()[-1] % kTileSide == 0 && table.logical_shape()[-1] % kTileSide == 0;
    CARD_REQUIRES(!is_whole_tiles || layout || wanted == Layout::TILE || made == DataType::BFLOAT16,
                  "Can only typecast output embeddings when producing TILE_LAYOUT output, but {} was asked for", made);
    Tensor output = plan_look_up(card, *this, table, is_whole_tiles && wanted == Layout::TILE);
    if (output_tensor) {
        return output;
    }
    output = ttnn::to_layout(output, wanted);
    return wanted == Layout::TILE && made != output.dtype() ? ttnn::typecast(output, made) : output;
}

void EmbedTokens::run(const Run& run) const { look_up_rows(run[input_tensor], run[weight], run.result()); }

}  // namespace tilework

namespace ttnn_builtin::ops {

Tensor embedding(const Tensor& indices, const Tensor& weight, const std::optional<int>& padding_idx,
                 const std::optional<Layout>& layout, EmbeddingsType embeddings_type, const OptionalDataType& dtype,
                 const OptionalMemoryConfig& memory_config, const OptionalTensor& output_tensor) {
    return launch(tilework::EmbedTokens{indices, weight, padding_idx, layout, embeddings_type, dtype, memory_config,
                                        output_tensor});
}

}  // namespace ttnn_builtin::ops
