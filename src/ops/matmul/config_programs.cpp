#include <numeric>

#include "tilework/base/math.hpp"
#include "tilework/card/work_split.hpp"
#include "tilework/ops/matmul/tiled_product.hpp"

// The program that each kind of config gives: its cores, its circular buffers, and the shards of its result.

namespace tilework {
namespace {

using enum TensorMemoryLayout;

constexpr const char* kProductProgram = "MatmulDeviceOperation";

/// The tiles in a core's circular buffers. An operand that is read where its shard lies has none.
struct BufferTiles {
    size_t a = 0;
    size_t b = 0;
    size_t result = 0;
    size_t sums = 0;  // partial ones, where they cannot lie in the result's buffer
    size_t bias = 0;
    size_t turned = 0;  // a's, once transposed
    size_t signal_bytes = 0;
};

DataType dtype_of_sums(const MatmulProgramConfig& config, const TiledProduct& p) {
    if (p.compute.fp32_dest_acc_en) {
        return DataType::FLOAT32;
    }
    return packed_depth(config, p) != 0 ? DataType::BFLOAT16 : p.dtype;
}

/// A block is buffered twice if another follows it.
template <class Config>
BufferTiles multicast_tiles(const Config& config, const TiledProduct& p, size_t b_batch, bool sums_differ) {
    const size_t height = out_block_height(config);
    const size_t width = out_block_width(config);
    const auto deep = [&](size_t batch) {
        return (config.in0_block_w < p.depth() || (batch > 1 && !config.fuse_batch) ? 2 : 1) * config.in0_block_w;
    };
    const bool sums_are_apart = sums_differ ||
                                (p.memory.has_2d_shards() && height * width != config.per_core_M * config.per_core_N) ||
                                (p.untilizes && width > config.out_subblock_w);
    return {.a = height * deep(p.a.batch),
            .b = p.b.is_sharded_in_l1() ? 0 : width * deep(b_batch),
            .result = p.memory.has_2d_shards() ? 0 : height * width,
            .sums = sums_are_apart ? height * width : 0,
            .bias = width,
            .turned = height * deep(p.a.batch)};
}

BufferTiles tiles_for(const TileByTileConfig& /*config*/, const TiledProduct& /*p*/, bool /*sums_differ*/) {
    return {.a = 2, .b = 2, .result = 2};
}

BufferTiles tiles_for(const ReuseConfig& config, const TiledProduct& p, bool sums_differ) {
    const size_t rows = std::min(config.per_core_M, p.a.rows);
    const size_t share = config.per_core_M * config.per_core_N;
    const size_t of_a = p.a.has_2d_shards() ? config.per_core_M * p.depth() : 2 * rows * config.in0_block_w;
    return {.a = p.a.has_2d_shards() ? 0 : of_a,
            .b = p.b.has_2d_shards() ? 0 : 2 * config.per_core_N * config.in0_block_w,
            .result = p.memory.has_2d_shards() ? 0 : share,
            .sums = sums_differ ? share : 0,
            .bias = rows * config.per_core_N,
            .turned = of_a};
}

BufferTiles tiles_for(const Multicast2dConfig& config, const TiledProduct& p, bool sums_differ) {
    BufferTiles tiles = multicast_tiles(config, p, p.a.batch, sums_differ);
    tiles.a = p.a.strategy() == HEIGHT_SHARDED ? 0 : tiles.a;
    return tiles;
}

BufferTiles tiles_for(const Multicast1dConfig& config, const TiledProduct& p, bool sums_differ) {
    if (config.gather_in0) {
        const size_t others = p.a.cores.num_cores() - 1;
        return {.a = std::max<size_t>(others * config.per_core_M * p.a.shard_cols, 1),
                .b = p.b.is_sharded_in_l1() || p.is_prefetched ? 0 : 2 * p.a.shard_cols * config.per_core_N,
                .sums = sums_differ ? config.per_core_M * config.per_core_N : 0,
                .signal_bytes = 32};
    }
    BufferTiles tiles = multicast_tiles(config, p, p.b.batch, sums_differ);
    if (config.mcast_in0) {
        tiles.bias = p.bias && p.bias->has_2d_shards() ? 0 : tiles.bias;
    } else if (p.a.has_2d_shards() || p.a.batch < p.b.batch) {
        // All of a core's rows are held. A shard is copied unless it is read in the order that it lies.
        const bool is_cut = config.in0_block_w < p.depth() || (out_block_height(config) < config.per_core_M &&
                                                               out_block_width(config) < config.per_core_N);
        tiles.turned = config.per_core_M * p.depth();
        tiles.a = !p.a.has_2d_shards() || is_cut ? tiles.turned : 0;
    }
    return tiles;
}

/// The cores beside the banks that hold any of `b`.
size_t dram_readers(const DramShardedConfig& config, const TiledProduct& p) {
    return std::min<size_t>(div_up(p.b.cols, p.b.shard_cols), p.chip.dram_banks) * config.num_workers_per_dram_bank;
}

BufferTiles tiles_for(const DramShardedConfig& config, const TiledProduct& p, bool sums_differ) {
    const size_t read = div_up(p.b.cols, dram_readers(config, p));
    const size_t computed = round_up(read, div_up(read, p.compute.fp32_dest_acc_en ? 4 : 8));  // in equal subblocks
    const bool has_steps = config.in0_block_w < p.depth();
    const size_t a_blocks = config.in0_block_w > p.a.shard_cols ? 3 : 2;
    return {.a = (has_steps ? a_blocks : 1) * config.in0_block_w,
            .b = (has_steps ? 3 : 1) * config.in0_block_w * read,
            .result = computed,
            .sums = sums_differ ? computed : 0,
            .bias = computed};
}

BufferTiles tiles_for(const BatchedDramConfig& config, const TiledProduct& p, bool sums_differ) {
    return {.a = 2 * config.per_core_M * config.in0_block_w,
            .b = 3 * config.per_core_N * config.in0_block_w,
            .result = p.a.shard_rows * config.per_core_N,
            .sums = sums_differ ? config.per_core_M * config.per_core_N : 0,
            .bias = config.per_core_N};
}

std::array<uint64_t, 7> buffer_bytes(const MatmulProgramConfig& config, const TiledProduct& p) {
    const DataType sums = dtype_of_sums(config, p);
    const BufferTiles tiles = std::visit([&](const auto& held) { return tiles_for(held, p, sums != p.dtype); }, config);
    const auto bytes = [](const Tile& tile, DataType dtype) { return tile.get_tile_size(row_of(dtype).format); };
    const Tile result({p.a.tile.get_height(), p.b.tile.get_width()});
    return {tiles.a * bytes(p.a.tile, p.a.dtype),
            tiles.b * bytes(p.b.tile, p.b.dtype),
            tiles.result * bytes(result, p.dtype),
            tiles.sums * bytes(result, sums),
            p.bias ? tiles.bias * bytes(p.bias->tile, p.bias->dtype) : 0,
            p.a.is_transposed ? tiles.turned * tile_bytes(p.a.dtype) : 0,
            tiles.signal_bytes};
}

template <class Config>
CoreRange allowed_box(const Config& config) {
    const CoreCoord grid = config.compute_with_storage_grid_size;
    return config.allowed_worker_cores ? config.allowed_worker_cores->bounding_box()
                                       : CoreRange({0, 0}, {grid.x - 1, grid.y - 1});
}

template <class Config>
uint32_t share_count(const Config& config, size_t rows, const TiledProduct& p) {
    return static_cast<uint32_t>(div_up(rows, config.per_core_M) * div_up(p.b.cols, config.per_core_N));
}

CoreRangeSet first_cores(uint32_t count, CoreCoord grid, bool row_wise = true) {
    CARD_REQUIRES(
        count <= grid.x * grid.y,
        "Target number of cores {} is greater than total number of available cores {}: a sharded result needs "
        "one for each block",
        count, grid.x * grid.y);
    return num_cores_to_corerangeset(count, grid, row_wise);
}

CoreRangeSet cores_in_2d(const Multicast2dConfig& config, const TiledProduct& p, CoreCoord origin) {
    const size_t down = div_up(p.rows(config.fuse_batch), config.per_core_M);
    const size_t across = div_up(p.b.cols, config.per_core_N);
    const CoreCoord size = config.transpose_mcast ? CoreCoord(down, across) : CoreCoord(across, down);
    return CoreRange(origin, {origin.x + size.x - 1, origin.y + size.y - 1});
}

template <class Config>
MemoryConfig in_shares(const Config& config, const TiledProduct& p, const CoreRangeSet& cores,
                       bool by_columns = false) {
    const auto values = [](size_t tiles, uint32_t side) {
        CARD_REQUIRES(std::in_range<uint32_t>(tiles * side), "a shard of {} tiles a side overflows", tiles);
        return static_cast<uint32_t>(tiles * side);
    };
    return p.memory.with_shard_spec(ShardSpec(
        cores, {values(config.per_core_M, p.a.tile.get_height()), values(config.per_core_N, p.b.tile.get_width())},
        by_columns ? ShardOrientation::COL_MAJOR : ShardOrientation::ROW_MAJOR));
}

MemoryConfig sharded_for(const ReuseConfig& config, const TiledProduct& p) {
    const TiledOperand& leader = p.a.has_2d_shards() ? p.a : p.b;
    const bool by_columns = !leader.has_2d_shards() || leader.is_by_columns();
    const auto& asked = p.memory.shard_spec();
    return in_shares(
        config, p,
        asked ? asked->grid
              : first_cores(share_count(config, p.rows(true), p), allowed_box(config).grid_size(), !by_columns),
        by_columns);
}

MemoryConfig sharded_for(const Multicast2dConfig& config, const TiledProduct& p) {
    return in_shares(config, p, cores_in_2d(config, p, allowed_box(config).start_coord), config.transpose_mcast);
}

MemoryConfig sharded_for(const Multicast1dConfig& config, const TiledProduct& p) {
    if (config.gather_in0) {
        return p.memory;
    }
    if (const auto line = block_grid_of(p.memory)) {
        return {line->x == 1 ? HEIGHT_SHARDED : WIDTH_SHARDED, p.memory.buffer_type(), p.memory.shard_spec()};
    }
    return in_shares(config, p,
                     first_cores(share_count(config, p.rows(config.fuse_batch), p), allowed_box(config).grid_size()));
}

MemoryConfig sharded_for(const DramShardedConfig& config, const TiledProduct& p) {
    return in_shares(config, p, first_cores(share_count(config, 1, p), p.chip.compute_grid));
}

template <class Config>
MemoryConfig sharded_for(const Config& /*config*/, const TiledProduct& p) {
    return p.memory;
}

/// The cores that multiply, and the most tiles of the result on one of them.
struct Workload {
    CoreRangeSet cores;
    size_t tiles;
};

size_t result_tiles(const TiledProduct& p) { return std::max(p.a.batch, p.b.batch) * p.a.rows * p.b.cols; }

Workload evenly(const CoreRangeSet& cores, const TiledProduct& p) {
    return {cores, div_up(result_tiles(p), cores.num_cores())};
}

template <class Config>
CoreCoord origin_of(const Config& config, const TiledProduct& p) {
    return (p.sub_device ? p.sub_device->bounding_box() : allowed_box(config)).start_coord;
}

template <class Config>
size_t multicast_share(const Config& config, const TiledProduct& p) {
    return config.per_core_M * config.per_core_N * (config.fuse_batch ? 1 : std::max(p.a.batch, p.b.batch));
}

Workload workload_of(const Planner& card, const TileByTileConfig& /*config*/, const TiledProduct& p) {
    return evenly(card.cores_for(result_tiles(p)), p);
}

Workload workload_of(const Planner& card, const ReuseConfig& config, const TiledProduct& p) {
    const TiledOperand& leader = p.a.has_2d_shards() ? p.a : p.b;
    const size_t shares = share_count(config, p.rows(true), p);
    const CoreRangeSet cores = leader.is_sharded_in_l1() ? leader.cores : card.cores_for(shares, allowed_box(config));
    return {cores, div_up(shares, cores.num_cores()) * config.per_core_M * config.per_core_N};
}

Workload workload_of(const Planner& /*card*/, const Multicast2dConfig& config, const TiledProduct& p) {
    return {cores_in_2d(config, p, origin_of(config, p)), multicast_share(config, p)};
}

Workload workload_of(const Planner& /*card*/, const Multicast1dConfig& config, const TiledProduct& p) {
    if (config.gather_in0) {
        return {p.a.cores, multicast_share(config, p)};
    }
    const CoreCoord origin = origin_of(config, p);
    const CoreCoord grid = config.compute_with_storage_grid_size;
    const CoreRange box(origin, {origin.x + grid.x - 1, origin.y + grid.y - 1});
    return {
        num_cores_to_corerangeset_in_subcoregrids(origin, share_count(config, p.rows(config.fuse_batch), p), box, true),
        multicast_share(config, p)};
}

Workload workload_of(const Planner& card, const DramShardedConfig& config, const TiledProduct& p) {
    return evenly(card.cores_for(dram_readers(config, p)), p);
}

Workload workload_of(const Planner& /*card*/, const BatchedDramConfig& /*config*/, const TiledProduct& p) {
    return evenly(p.a.cores, p);
}

template <class Config, class Field>
void add_knob(CardProgram& program, const char* name, const Config& config, Field Config::* field, size_t value,
              const TiledProduct& p) {
    const auto bytes_with = [config, field, p](uint64_t lower) -> std::optional<uint64_t> {
        Config changed = config;
        changed.*field = lower;
        try {
            check_config(changed, p);
        } catch (const CardRefusal&) {
            return std::nullopt;
        }
        const std::array bytes = buffer_bytes(changed, p);
        return std::reduce(bytes.begin(), bytes.end());
    };
    // Each value is tried, and no block that is longer than this fits.
    constexpr size_t kMostTiles = 4096;
    if (value <= kMostTiles) {
        program.shrinks_with({name, value, bytes_with});
    }
}

}  // namespace

size_t packed_depth(const MatmulProgramConfig& config, const TiledProduct& p) {
    const auto depth_of = [&](const auto& held) -> size_t {
        size_t step = 0;  // NOLINT(misc-const-correctness): some configs have no depth
        if constexpr (requires { held.in0_block_w; }) {
            step = held.in0_block_w;
        }
        if constexpr (requires { held.gather_in0; }) {
            step = held.gather_in0 ? p.a.shard_cols : step;
        }
        return step < p.depth() ? step : 0;
    };
    return p.compute.packer_l1_acc ? std::visit(depth_of, config) : 0;
}

MemoryConfig result_memory(const MatmulProgramConfig& config, const TiledProduct& p) {
    return p.memory.has_2d_shards() ? std::visit([&](const auto& held) { return sharded_for(held, p); }, config)
                                    : p.memory;
}

CardProgram& add_program(Planner& card, const MatmulProgramConfig& config, const TiledProduct& p) {
    const Workload workload = std::visit([&](const auto& held) { return workload_of(card, held, p); }, config);
    CardProgram& program = card.program(kProductProgram, workload.cores);
    for (const uint64_t bytes : buffer_bytes(config, p)) {
        program.buffer(bytes);
    }
    program.attributes = product_attributes(config, p);
    return program.does(product_work(config, p, workload.cores.num_cores(), workload.tiles, dtype_of_sums(config, p)));
}

void add_knobs(CardProgram& program, const MatmulProgramConfig& config, const TiledProduct& p) {
    const auto add_all = [&]<class Config>(const Config& held) {
        if constexpr (requires { held.in0_block_w; }) {
            add_knob(program, "in0_block_w", held, &Config::in0_block_w, held.in0_block_w, p);
        }
        if constexpr (requires { held.out_block_h; }) {
            add_knob(program, "out_block_h", held, &Config::out_block_h, out_block_height(held), p);
            add_knob(program, "out_block_w", held, &Config::out_block_w, out_block_width(held), p);
        } else if constexpr (std::same_as<Config, ReuseConfig>) {
            add_knob(program, "per_core_M", held, &Config::per_core_M, held.per_core_M, p);
        }
    };
    std::visit(add_all, config);
}

}  // namespace tilework
