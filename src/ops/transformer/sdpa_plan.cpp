// What a card does with attention: its rules, and the buffers that follow from the sizes of the chunks.

#include <bit>
#include <numeric>

#include "tilework/card/work_split.hpp"
#include "tilework/ops/eltwise/binary.hpp"
#include "tilework/ops/transformer/card.hpp"
#include "tilework/ops/transformer/sdpa_ops.hpp"

namespace tilework {
namespace {

using ttnn::transformer::SDPAProgramConfig;
using BufferSizes = std::vector<uint64_t>;

// Far past any L1, and small enough that no size overflows.
constexpr uint64_t kLongestChunk = 1 << 20;

uint64_t total_bytes(const BufferSizes& sizes) { return std::reduce(sizes.begin(), sizes.end()); }

void require_sdpa_dtype(std::string_view name, const Tensor& tensor) {
    CARD_REQUIRES(tensor.dtype() == DataType::BFLOAT16 || is_block_float(tensor.dtype()),
                  "Data type of input tensor must be BFLOAT16, BFLOAT8_B, or BFLOAT4_B, but {} is {}", name,
                  tensor.dtype());
}

void require_sdpa_in_dram(std::string_view name, const Tensor& tensor) {
    require_sdpa_dtype(name, tensor);
    require_tilized(name, tensor);
    require_dram_resident(name, tensor);
}

void require_prefill_operand(std::string_view name, const Tensor& tensor) {
    require_sdpa_dtype(name, tensor);
    require_tilized(name, tensor);
    CARD_REQUIRES(tensor.logical_shape()[3] % kTileSide == 0,
                  "Padding is not supported on the head_dim dimension, but {} is {}", name, tensor.logical_shape());
}

CoreRangeSet sdpa_cores(const Planner& card, const OptionalSdpaConfig& config) {
    const CoreCoord whole = card.grid();
    const CoreCoord asked = config ? config->compute_with_storage_grid_size : whole;
    CARD_REQUIRES(asked.x != 0 && asked.y != 0, "SDPA requires a non-empty core grid, but it is {}x{}", asked.x,
                  asked.y);
    CARD_REQUIRES(asked.x * asked.y <= whole.x * whole.y,
                  "Provided grid must not contain more cores than the device. Got {} cores, expected at most {} cores.",
                  asked.x * asked.y, whole.x * whole.y);
    return CoreRange({0, 0}, {asked.x - 1, asked.y - 1});
}

/// Of each product of a tile of queries and a tile of keys, `count` on a core.
Work attention_work(uint64_t count, uint64_t depth, const OptionalComputeConfig& compute) {
    return {.matrix_tiles = count * depth,
            .vector_tiles = count,
            .fidelity = compute ? compute->math_fidelity : MathFidelity::HiFi2,
            .batch = depth};
}

/// In positions.
struct Chunks {
    uint64_t queries = kTileSide;
    uint64_t keys = kTileSide;
};

Chunks chunks_of(const OptionalSdpaConfig& config) {
    const Chunks chunks = config ? Chunks{config->q_chunk_size, config->k_chunk_size} : Chunks{};
    for (const auto& [name, size] :
         {std::pair("q_chunk_size", chunks.queries), std::pair("k_chunk_size", chunks.keys)}) {
        CARD_REQUIRES(size != 0 && size % kTileSide == 0,
                      "{0} must be a positive multiple of TILE_SIZE. Got {0}: {1}, TILE_SIZE: 32", name, size);
        CARD_REQUIRES(size <= kLongestChunk, "a {} of {} is far too large for L1", name, size);
    }
    return chunks;
}

/// Lists the buffers for these chunks, and how they shrink with each. Both must go on dividing `start`.
void add_chunked_buffers(CardProgram& program, Chunks chunks, uint64_t start,
                         const std::function<BufferSizes(Chunks)>& buffers) {
    for (const uint64_t bytes : buffers(chunks)) {
        program.buffer(bytes);
    }
    for (const auto& [name, member] :
         {std::pair("q_chunk_size", &Chunks::queries), std::pair("k_chunk_size", &Chunks::keys)}) {
        program.shrinks_with({name, chunks.*member, [=, size = member](uint64_t value) {
                                  Chunks lowered = chunks;
                                  lowered.*size = value;
                                  return value % kTileSide == 0 && start % value == 0
                                             ? std::optional(total_bytes(buffers(lowered)))
                                             : std::nullopt;
                              }});
    }
}

/// All that decides a prefill's buffers, but for its chunks.
struct PrefillSizes {
    uint64_t cores;
    uint64_t heads;  // of all the users
    uint64_t queries;
    uint64_t keys;
    uint64_t depth;  // tiles of a key, and then of a value
    uint64_t width;
    std::array<uint64_t, 3> tile;  // bytes, of Q, K and V
    uint64_t mask_tile;            // 0 unless there is a mask to read
    uint64_t sink_tile;
    uint64_t index_bytes;
    bool is_causal;
    bool has_window;
    bool hands_keys_on;  // on Blackhole, causal cores may pass keys and values along
    bool is_wide;        // with a 32-bit DST the result is not streamed out, and masks are larger

    /// Causal chunks are dealt in pairs, one early and one late.
    uint64_t chunks_on_a_core(Chunks chunks) const {
        const uint64_t of_a_head = div_up(queries, chunks.queries);
        const uint64_t together = is_causal && of_a_head % 2 == 0 ? 2 : 1;
        return div_up(heads * of_a_head / together, cores) * together;
    }

    uint64_t mask_bytes(Chunks chunks) const {
        const uint64_t scores = chunks.queries * chunks.keys / constants::TILE_HW;
        const bool is_padded = !is_causal && (queries % chunks.queries != 0 || keys % chunks.keys != 0);
        if (mask_tile != 0) {
            return 2 * scores * mask_tile;
        }
        if (is_wide && (has_window || is_padded)) {
            return 2 * scores * tile_bytes(DataType::BFLOAT4_B);
        }
        // Otherwise only the tiles at a mask's edges.
        const uint64_t edges = (has_window ? 4 : uint64_t{is_causal}) + uint64_t{is_padded && keys % kTileSide != 0};
        return edges != 0 || is_padded ? (1 + edges) * kNarrowTileBytes : 0;
    }

    /// Rows of tiles that leave at once: two, unless a block of DST is best filled by more than half of it in one row.
    uint64_t streamed_rows(uint64_t rows) const {
        const auto across = static_cast<uint32_t>(std::max<uint64_t>(width, 1));
        const int in_one_row = find_max_block_size(across, 8);
        const int in_two_rows = rows % 2 == 0 ? 2 * find_max_block_size(across, 4) : 4;
        return rows == 1 || in_one_row > std::max(in_two_rows, 4) ? 1 : 2;
    }

    BufferSizes operator()(Chunks chunks) const {
        const uint64_t rows = chunks.queries / kTileSide;
        const uint64_t cols = chunks.keys / kTileSide;
        const uint64_t sum_tile = is_wide ? kWideTileBytes : kNarrowTileBytes;
        BufferSizes sizes{std::min<uint64_t>(chunks_on_a_core(chunks), 2) * rows * depth * tile[0],
                          2 * cols * depth * tile[1],
                          2 * cols * width * tile[2],
                          mask_bytes(chunks),
                          index_bytes,
                          (is_wide ? rows : 1) * sink_tile,
                          (is_wide ? 2 : 3) * kNarrowTileBytes,
                          rows * (cols + 2) * sum_tile,
                          rows * (2 * width + 3) * kNarrowTileBytes,
                          (is_wide ? rows : 2 * streamed_rows(rows)) * width * tile[0]};
        if (hands_keys_on && rows <= 4 && div_up(queries, chunks.queries) % 2 == 0) {
            // A third chunk of keys and values is on its way, where there is room to spare.
            const uint64_t third = (sizes[1] + sizes[2]) / 2;
            sizes.push_back(rows > 2 && total_bytes(sizes) + third <= 1 << 20 ? third + 128 : 96);
        }
        return sizes;
    }
};

/// Checks the page table and the positions, and gives the bytes of their buffers.
uint64_t prefill_index_bytes(const Planner& card, const PrefillAttention& call) {
    if (call.page_table) {
        require_index_rows("the page table", *call.page_table, {DataType::INT32});
        if (!call.start_tensor) {
            const uint64_t row = aligned_row_bytes(card, *call.page_table);
            CARD_REQUIRES(row % 32 == 0, "page table page size in bytes must be a multiple of 32, but is {}", row);
            return row;
        }
        const uint64_t blocks = call.page_table->logical_shape()[1];
        require_dtype_among("chunk_start_idx_tensor", *call.start_tensor, {DataType::INT32});
        CARD_REQUIRES(call.start_tensor->logical_shape() == Shape({1}),
                      "chunk_start_idx tensor must have shape [1]. Got {}", call.start_tensor->logical_shape());
        CARD_REQUIRES(blocks % 8 == 0,
                      "page table stick size must be a multiple of 32 bytes, or 8 blocks, but it has {}", blocks);
        return 4 * blocks + 64;
    }
    if (!call.sequence_bounds) {
        return 0;
    }
    const Shape& bounds = call.sequence_bounds->logical_shape();
    require_index_rows("cu_window_seqlens", *call.sequence_bounds);
    CARD_REQUIRES(bounds.rank() == 1 && bounds[0] <= constants::TILE_HW,
                  "cu_window_seqlens must be 1-D with at most 1024 elements, but is {}", bounds);
    CARD_REQUIRES(!call.sink, "Windowed SDPA does not support attention_sink.");
    if (call.start_tensor) {
        require_index_rows("windowed_q_token_offset_tensor", *call.start_tensor);
        CARD_REQUIRES(call.start_tensor->logical_volume() == 1,
                      "windowed_q_token_offset_tensor must hold exactly 1 element, got {}",
                      call.start_tensor->logical_shape());
    }
    return (call.start_tensor ? 3 : 2) * kWideTileBytes + 32;
}

/// A card has no shards to offer.
void require_given_shards(const OptionalMemoryConfig& memory) {
    if (memory && memory->has_2d_shards()) {
        CARD_REQUIRES(memory->shard_spec(), "a sharded memory_config needs a shard spec, but is {}", *memory);
    }
}

void require_decode_storage(const DecodeAttention& call) {
    const Tensor& q = call.q;
    const MemoryConfig memory = call.memory.value_or(DRAM_MEMORY_CONFIG);
    const bool is_grouped = call.k.logical_shape()[1] > 1;
    require_sdpa_dtype("Q", q);
    require_sdpa_in_dram("K", call.k);
    require_sdpa_in_dram("V", call.v);
    for (const auto& [name, config] : {std::pair("Q tensor", q.memory_config()), std::pair("Output", memory)}) {
        CARD_REQUIRES(!config.has_2d_shards() || config.memory_layout() == TensorMemoryLayout::HEIGHT_SHARDED,
                      "{} memory layout must be HEIGHT_SHARDED when sharded but got {}", name, config);
    }
    CARD_REQUIRES(q.has_2d_shards() || q.memory_config().is_dram(),
                  "Q tensor buffer type must be DRAM when not sharded but got {}", q.memory_config());
    CARD_REQUIRES(q.layout() == Layout::TILE || (q.has_2d_shards() && memory.has_2d_shards()),
                  "ROW_MAJOR Q is only supported when Q and the output are HEIGHT_SHARDED in L1");
    CARD_REQUIRES(!is_grouped || q.dtype() == DataType::BFLOAT16, "GQA expects BFLOAT16 input tensor, but got {}",
                  q.dtype());
    CARD_REQUIRES(!is_grouped || !memory.has_2d_shards(), "Sharded output not supported for GQA");
    CARD_REQUIRES(call.causal || !call.latent_width, "Multi-latent attention decode only tested for causal!");
    require_given_shards(call.memory);
    if (call.mask) {
        require_sdpa_dtype("the mask", *call.mask);
    }
    if (call.sink) {
        require_sdpa_in_dram("Attention sink", *call.sink);
        require_dtype_among("Attention sink", *call.sink, {DataType::BFLOAT16});
        CARD_REQUIRES(call.sink->padded_shape()[0] == q.padded_shape()[2],
                      "Attention sink must have the same padded num heads as Q but got {} and {}",
                      call.sink->padded_shape(), q.padded_shape());
    }
}

/// Checks the page table and the positions, and gives the bytes of their buffers.
uint64_t decode_index_bytes(const Planner& card, const DecodeAttention& call) {
    uint64_t bytes = 0;
    if (call.position_tensor) {
        const Tensor& positions = *call.position_tensor;
        const Shape& shape = positions.padded_shape();
        const bool is_checked = call.causal && !positions.has_2d_shards();
        CARD_REQUIRES(
            !is_checked || shape.volume() == shape.from_end(1),
            "cur_pos tensor must hold all positions in its last dim, and so be ROW_MAJOR, but is {} with its padding",
            shape);
        if (call.causal && call.page_table) {
            require_index_rows("cur_pos", positions, {DataType::INT32});
            CARD_REQUIRES(!is_checked || shape.from_end(1) == call.q.logical_shape()[1],
                          "cur_pos must have batch size equal to Q, got {} and {}", shape, call.q.logical_shape());
        }
        bytes += (positions.has_2d_shards() ? 1 : 2) * aligned_row_bytes(card, positions);
    }
    if (call.page_table) {
        require_page_table_rows(*call.page_table);
        CARD_REQUIRES(!call.modulo || *call.modulo >= call.window,
                      "cache_position_modulo ({}) must be >= sliding_window_size ({})", call.modulo.value_or(0),
                      call.window);
        bytes += call.page_table->has_2d_shards() ? 0 : aligned_row_bytes(card, *call.page_table);
    }
    for (const uint32_t position : call.fixed_positions) {
        CARD_REQUIRES(position < call.k.padded_shape()[2],
                      "cur_pos must be <= K sequence dim, but is {} in a cache of {} positions", position,
                      call.k.logical_shape()[2]);
    }
    return bytes;
}

/// In positions. 0 lets each user's position decide.
uint64_t decode_chunk(const DecodeAttention& call, const OptionalSdpaConfig& config) {
    uint64_t chunk = config ? config->k_chunk_size : 0;
    const uint64_t keys =
        uint64_t{call.k.padded_shape()[2]} * (call.page_table ? call.page_table->logical_shape()[1] : 1);
    if (chunk != 0) {
        CARD_REQUIRES(std::has_single_bit(chunk), "User provided k_chunk_size must be power of 2, got: {}", chunk);
        CARD_REQUIRES(chunk % kTileSide == 0, "User provided k_chunk_size must be multiple of 32, got: {}", chunk);
        CARD_REQUIRES(chunk <= kLongestChunk, "a k_chunk_size of {} is far too large for L1", chunk);
    } else if (!call.page_table) {
        chunk = std::gcd(call.k.logical_shape()[2], 512U);
        CARD_REQUIRES(chunk % kTileSide == 0,
                      "Chunk size must be multiple of 32, but none divides the cache's {} positions",
                      call.k.logical_shape()[2]);
    }
    if (!call.page_table || !call.causal) {
        CARD_REQUIRES(chunk != 0, "Must provide k_chunk_size if paged and non-causal!");
        CARD_REQUIRES(keys % chunk == 0, "K sequence length must be multiple of chunk size, got: {} and {}", keys,
                      chunk);
        CARD_REQUIRES(!call.mask || call.mask->padded_shape()[3] % chunk == 0,
                      "Mask sequence length must be multiple of chunk size, got: {} and {}",
                      call.mask->padded_shape()[3], chunk);
    }
    return chunk;
}

/// All that decides a decode's buffers, but for its chunk and how many cores a head may have.
/// Two products, a maximum, an exponential, a sum, and the corrections of the running ones.
constexpr uint64_t kStepsOfAChunk = 8;

struct DecodeSizes {
    uint64_t cores;
    uint64_t users;
    uint64_t key_heads;
    uint64_t rows;  // tiles of heads, of a key and of a value
    uint64_t depth;
    uint64_t width;
    std::array<uint64_t, 3> tile;  // bytes, of Q, K and V
    uint64_t sum_tile;
    uint64_t mask_bytes;  // for each tile of scores
    uint64_t other_bytes;

    uint64_t cores_for_a_head(uint64_t most) const {
        return std::max<uint64_t>(std::min(cores / users / key_heads, most), 1);
    }

    BufferSizes operator()(uint64_t chunk, uint64_t most_cores) const {
        const uint64_t cols = chunk / kTileSide;
        return {2 * rows * depth * tile[0],
                2 * cols * depth * tile[1],
                2 * cols * width * tile[2],
                rows * cols * (mask_bytes + sum_tile),
                (rows * (4 * width + 11) + 2) * sum_tile,
                (cores_for_a_head(most_cores) - 1) * rows * (width + 2) * sum_tile,  // the other cores' sums
                other_bytes};
    }
};

DecodeSizes decode_sizes(const Planner& card, const DecodeAttention& call, uint64_t cores) {
    const Tensor& q = call.q;
    const uint32_t heads = q.logical_shape()[2];
    // The heads of a sharded latent query are shared out as if each shard were a user.
    const uint64_t parts = call.latent_width && q.has_2d_shards() ? div_up(heads, shards_of(q).shape[0]) : 1;
    const uint64_t rows = div_up(heads, kTileSide) / parts;
    const uint64_t width = call.latent_width ? *call.latent_width / kTileSide : tiles_across(call.v);
    const bool has_half_tiles = call.causal && heads <= 16 && q.dtype() == DataType::BFLOAT16;
    const uint64_t sum_tile = has_half_tiles ? kNarrowTileBytes / 2 : kNarrowTileBytes;
    const uint64_t masks =
        1 + uint64_t{call.window != 0} + uint64_t{call.page_table && call.k.logical_shape()[2] < kTileSide};
    const bool is_in_place = call.memory && call.memory->has_2d_shards();
    return {.cores = cores,
            .users = std::max<uint64_t>(q.logical_shape()[1] * parts, 1),
            .key_heads = call.k.logical_shape()[1],
            .rows = rows,
            .depth = tiles_across(call.k),
            .width = width,
            .tile = {has_half_tiles ? sum_tile : tile_bytes(q.dtype()), tile_bytes(call.k.dtype()),
                     tile_bytes(call.v.dtype())},
            .sum_tile = sum_tile,
            .mask_bytes = masks * (call.mask ? tile_bytes(call.mask->dtype()) : sum_tile),
            .other_bytes = decode_index_bytes(card, call) + kNarrowTileBytes + (call.sink ? rows * sum_tile : 0) +
                           (is_in_place ? 0 : rows * width * tile_bytes(q.dtype()))};
}

}  // namespace

uint64_t PrefillAttention::start_multiple() const {
    if (page_table && config) {
        return std::max<uint64_t>(std::lcm(config->q_chunk_size, config->k_chunk_size), 1);
    }
    return sequence_bounds ? kTileSide : 1;
}

Tensor PrefillAttention::plan(Planner& card) const {
    for (const auto& [label, operand] : {std::pair("Q", &q), std::pair("K", &k), std::pair("V", &v)}) {
        require_prefill_operand(label, *operand);
        CARD_REQUIRES(!operand->has_2d_shards(), "Operands to SDPA need to be DRAM/L1 interleaved, but {} is sharded",
                      label);
    }
    const Shape& shape = q.logical_shape();
    uint64_t mask_tile = sequence_bounds ? kNarrowTileBytes : 0;
    if (mask) {
        require_sdpa_in_dram("the mask", *mask);
        mask_tile = tile_bytes(mask->dtype());
        // The kernel scales the mask with the scores, so that is undone first.
        if (const float factor = scale_for(scale, shape[3]); factor != 1 && !latent_width) {
            ttnn::multiply(*mask, 1 / factor);
        }
    }
    if (sink) {
        require_sdpa_in_dram("Attention sink", *sink);
    }
    require_given_shards(memory);
    const Chunks chunks = chunks_of(config);
    const auto first = static_cast<uint64_t>(start_tensor ? 0 : start);
    CARD_REQUIRES(first % start_multiple() == 0, "{} must be a multiple of {}, but is {}",
                  page_table ? "chunk_start_idx, for q_chunk_size and k_chunk_size," : "windowed_q_token_offset",
                  start_multiple(), first);
    const CoreRangeSet cores = sdpa_cores(card, config);
    const PrefillSizes sizes{.cores = cores.num_cores(),
                             .heads = matrix_count(shape),
                             .queries = shape[2],
                             .keys = page_table && !start_tensor ? first + shape[2] : positions(),
                             .depth = tiles_across(q),
                             .width = latent_width.value_or(shape[3]) / kTileSide,
                             .tile = {tile_bytes(q.dtype()), tile_bytes(k.dtype()), tile_bytes(v.dtype())},
                             .mask_tile = mask_tile,
                             .sink_tile = sink ? tile_bytes(sink->dtype()) : 0,
                             .index_bytes = prefill_index_bytes(card, *this),
                             .is_causal = causal && !sequence_bounds,
                             .has_window = window != 0,
                             .hands_keys_on = card.is_blackhole() && causal && !sequence_bounds && !page_table &&
                                              window == 0 && !(has_wide_dst(compute) && is_block_float(k.dtype())),
                             .is_wide = has_wide_dst(compute)};
    Tensor output = results();
    CardProgram& program = card.program("SDPAOperation", cores);
    add_chunked_buffers(program, chunks, page_table ? first : 0, sizes);
    const uint64_t seen = sizes.is_causal ? sizes.keys - sizes.queries / 2 : sizes.keys;
    program.does(attention_work(
        sizes.chunks_on_a_core(chunks) * chunks.queries * round_up(seen, chunks.keys) / constants::TILE_HW,
        sizes.depth + sizes.width, compute));
    return output;
}

std::tuple<Tensor, Tensor> JointAttention::plan(Planner& card) const {
    const Tensor& q = front[0];
    const Shape& shape = q.logical_shape();
    for (const auto& operands : {front, rear}) {
        for (const Tensor& operand : operands) {
            require_dtype_among("each operand", operand, {DataType::BFLOAT16, DataType::BFLOAT8_B});
            CARD_REQUIRES(operand.dtype() == q.dtype(), "All tensors must have the same dtype. Expected {}, got {}",
                          q.dtype(), operand.dtype());
            require_prefill_operand("an operand", operand);
            require_dram_resident("each operand", operand);
            CARD_REQUIRES(operand.logical_shape()[1] == shape[1],
                          "Q num_heads must be equal to K num_heads, but they are {} and {}", shape,
                          operand.logical_shape());
        }
    }
    const Chunks chunks = chunks_of(config);
    const CoreRangeSet cores = sdpa_cores(card, config);
    const std::array<uint64_t, 2> lengths{shape[2], rear[0].logical_shape()[2]};
    const uint64_t heads = std::max<uint64_t>(matrix_count(shape), 1);
    const uint64_t cores_for_a_head = std::max<uint64_t>(cores.num_cores() / heads, 1);
    const auto buffers = [=, depth = tiles_across(q),
                          tile = uint64_t{tile_bytes(q.dtype())}](Chunks of) -> BufferSizes {
        const uint64_t rows = of.queries / kTileSide;
        const uint64_t cols = of.keys / kTileSide;
        const bool takes_turns = div_up(lengths[0], of.queries) + div_up(lengths[1], of.queries) > cores_for_a_head;
        const bool is_padded = lengths[0] % of.keys != 0 || lengths[1] % of.keys != 0;
        return {((takes_turns ? 3 : 2) * rows + 4 * cols) * depth * tile,
                is_padded ? rows * cols * tile_bytes(DataType::BFLOAT4_B) : 0,
                (rows * (cols + 2 * depth + 5) + 2) * kNarrowTileBytes};
    };
    const auto result_for = [&](const Tensor& queries) {
        return card.allocate({queries.logical_shape(), {q.dtype(), Layout::TILE, DRAM_MEMORY_CONFIG}});
    };
    std::tuple<Tensor, Tensor> outputs{result_for(q), result_for(rear[0])};
    CardProgram& program = card.program("JointSDPADeviceOperation", cores);
    add_chunked_buffers(program, chunks, 0, buffers);
    const uint64_t side = div_up(lengths[0] + lengths[1], kTileSide);
    program.does(attention_work(div_up(heads * side, cores.num_cores()) * side, 2 * tiles_across(q), compute));
    return outputs;
}

Tensor DecodeAttention::plan(Planner& card) const {
    require_decode_storage(*this);
    OptionalSdpaConfig used = config;
    if (!used && page_table && !latent_width) {
        used = SDPAProgramConfig{
            .compute_with_storage_grid_size = card.grid(), .k_chunk_size = kTileSide, .max_cores_per_head_batch = 1};
    }
    CoreRangeSet cores = sdpa_cores(card, used);
    if (used && used->sub_core_grids) {
        const CoreRangeSet& chosen = *used->sub_core_grids;
        CARD_REQUIRES(chosen.num_cores() == cores.num_cores(),
                      "sub_core_grids cores ({}) must match compute_with_storage_grid_size ({})", chosen.num_cores(),
                      cores.num_cores());
        CARD_REQUIRES(q.has_2d_shards() || (memory && memory->has_2d_shards()),
                      "Subcoregrids require sharded Q or output");
        cores = chosen;
    }
    const uint64_t asked_chunk = decode_chunk(*this, used);
    const uint64_t dst_tiles = has_wide_dst(compute) ? 4 : 8;
    const uint64_t chunk = asked_chunk != 0 ? asked_chunk : dst_tiles * kTileSide;
    const DecodeSizes sizes = decode_sizes(card, *this, cores.num_cores());
    const uint64_t most_cores = used ? used->max_cores_per_head_batch : sizes.cores;
    CARD_REQUIRES(sizes.cores >= sizes.users, "Cores available ({}) must be >= batch size ({})", sizes.cores,
                  sizes.users);
    CARD_REQUIRES(most_cores != 0, "max_cores_per_head_batch must be > 0");
    const uint64_t sharing = sizes.cores_for_a_head(most_cores);
    CARD_REQUIRES(sharing <= 64,
                  "Tree reduction max 6 rounds (64 cores/head), got {} cores/head; lower max_cores_per_head_batch in a "
                  "program_config",
                  sharing);

    Tensor output = results();
    CardProgram& program = card.program("SdpaDecodeDeviceOperation", cores);
    for (const uint64_t bytes : sizes(chunk, most_cores)) {
        program.buffer(bytes);
    }
    const uint64_t heads_on_a_core = div_up(sizes.key_heads, sizes.cores / sizes.users);
    // Positions that are in a tensor are not known yet, so those count as the last.
    const uint64_t known = fixed_positions.empty() ? positions() : std::ranges::max(fixed_positions) + uint64_t{1};
    const uint64_t length =
        div_up(std::min<uint64_t>({known, positions(), window != 0 ? window : known}), uint64_t{kTileSide});
    Work work =
        attention_work(heads_on_a_core * sizes.rows * div_up(length, sharing), sizes.depth + sizes.width, compute);
    const uint64_t rows = sizes.users * sizes.key_heads * length;
    work.stalls =
        heads_on_a_core * kStepsOfAChunk * (div_up(length * kTileSide, sharing * chunk) + std::bit_width(sharing - 1));
    work.streams = {Stream::reading(k, chunk / kTileSide * sizes.depth)
                        .of(rows * (sizes.depth * sizes.tile[1] + sizes.width * sizes.tile[2]),
                            rows * (sizes.depth + sizes.width))};
    program.does(std::move(work))
        .shrinks_with({"k_chunk_size", chunk,
                       [=](uint64_t value) {
                           return value >= kTileSide && std::has_single_bit(value)
                                      ? std::optional(total_bytes(sizes(value, most_cores)))
                                      : std::nullopt;
                       }})
        .shrinks_with({"max_cores_per_head_batch", std::min(most_cores, sizes.cores),
                       [=](uint64_t value) { return std::optional(total_bytes(sizes(chunk, value))); }});
    return output;
}

}  // namespace tilework
