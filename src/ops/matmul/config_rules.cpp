#include "tilework/base/math.hpp"
#include "tilework/ops/matmul/tiled_product.hpp"

// What a card requires of each kind of config, whether it was given or chosen.

namespace tilework {
namespace {

using enum TensorMemoryLayout;

constexpr std::string_view kShardHeight = "the height of input A's shards in tiles";
constexpr std::string_view kShardWidth = "the width of input A's shards in tiles";
constexpr std::string_view kWeightShardWidth = "the width of input B's shards in tiles";

void require_positive(std::string_view name, size_t value) {
    CARD_REQUIRES(value != 0 && std::in_range<int32_t>(value), "{} is {}, which is not valid", name, value);
}

void require_divisible(std::string_view name, size_t value, std::string_view part_name, size_t part) {
    require_positive(part_name, part);
    CARD_REQUIRES(value % part == 0, "{} ({}) must be divisible by {} ({})", name, value, part_name, part);
}

void require_equal(std::string_view name, size_t value, std::string_view other_name, size_t other) {
    CARD_REQUIRES(value == other, "{} ({}) must equal {} ({})", name, value, other_name, other);
}

void require_strategy(std::string_view role, const MemoryConfig& memory, TensorMemoryLayout wanted) {
    CARD_REQUIRES(memory.memory_layout() == wanted, "{} memory layout must be {}, got: {}", role, wanted,
                  memory.memory_layout());
}

/// The first operand's shards must be the cores' shares, and a sharded result must be of their kind.
void require_shards_of_a(const TiledProduct& p, TensorMemoryLayout strategy, size_t per_core_M,
                         ShardOrientation orientation = ShardOrientation::ROW_MAJOR) {
    require_strategy("Input A", p.a.memory, strategy);
    CARD_REQUIRES(p.a.orientation == orientation, "Input A shard orientation must be {}, got: {}", orientation,
                  p.a.orientation);
    CARD_REQUIRES(!p.memory.has_2d_shards() ||
                      (p.memory.memory_layout() == strategy && p.memory.buffer_type() == p.a.memory.buffer_type()),
                  "Input A and output memory layouts and buffer types must match, got input: {} vs output: {}",
                  p.a.memory, p.memory);
    require_equal("per_core_M", per_core_M, kShardHeight, p.a.shard_rows);
}

void require_result_within(const TiledProduct& p, CoreCoord grid) {
    const auto& shards = p.memory.shard_spec();
    CARD_REQUIRES(!p.memory.has_2d_shards() || p.memory.is_dram() || !shards ||
                      CoreRangeSet(CoreRange({0, 0}, {grid.x - 1, grid.y - 1})).contains(shards->grid),
                  "output shard grid must lie within the config's {}x{} cores, got: {}", grid.x, grid.y, p.memory);
}

void require_rows_for_shares(size_t per_core_M, size_t rows) {
    CARD_REQUIRES(per_core_M <= rows, "per_core_M ({}) exceeds Mt ({}), the rows of tiles that there are", per_core_M,
                  rows);
}

template <class Config>
void check_core_shares(const Config& config, const TiledProduct& p) {
    require_positive("per_core_M", config.per_core_M);
    require_positive("per_core_N", config.per_core_N);
    require_divisible("Kt", p.depth(), "in0_block_w", config.in0_block_w);
}

void check_grid(CoreCoord grid, const TiledProduct& p) {
    const CoreCoord most = p.chip.compute_grid;
    CARD_REQUIRES(grid.x >= 1 && grid.y >= 1 && grid.x <= most.x && grid.y <= most.y,
                  "compute_with_storage_grid_size ({}, {}) must fit within device grid ({}, {})", grid.x, grid.y,
                  most.x, most.y);
}

template <class Config>
void check_subblocks(const Config& config, const TiledProduct& p, size_t registers) {
    check_core_shares(config, p);
    require_divisible("per_core_M", config.per_core_M, "out_subblock_h", config.out_subblock_h);
    require_divisible("per_core_N", config.per_core_N, "out_subblock_w", config.out_subblock_w);
    CARD_REQUIRES(config.out_subblock_w * config.out_subblock_h <= registers,
                  "out_subblock_w {} times out_subblock_h {} needs to be at most {} to fit in hardware",
                  config.out_subblock_w, config.out_subblock_h, registers);
    CARD_REQUIRES(
        !p.memory.has_2d_shards() || config.out_subblock_w == config.per_core_N || config.out_subblock_h == 1,
        "out_subblock_w ({}) must equal per_core_N ({}) or out_subblock_h ({}) must be 1 for a sharded output",
        config.out_subblock_w, config.per_core_N, config.out_subblock_h);
}

size_t registers_of(const ComputeKernelConfig& compute) {
    return (compute.dst_full_sync_en ? 16U : 8U) / (compute.fp32_dest_acc_en ? 2U : 1U);
}

template <class Config>
void check_multicast(const Config& config, const TiledProduct& p) {
    check_subblocks(config, p, registers_of(p.compute));
    const size_t height = out_block_height(config);
    const size_t width = out_block_width(config);
    require_divisible("per_core_M", config.per_core_M, "out_block_h", height);
    require_divisible("per_core_N", config.per_core_N, "out_block_w", width);
    require_divisible("out_block_h", height, "out_subblock_h", config.out_subblock_h);
    require_divisible("out_block_w", width, "out_subblock_w", config.out_subblock_w);
    CARD_REQUIRES(!p.memory.has_2d_shards() || width == config.per_core_N || height == 1,
                  "out_block_w ({}) must equal per_core_N ({}) or out_block_h ({}) must be 1 for a sharded output",
                  width, config.per_core_N, height);
    CARD_REQUIRES(!config.fuse_batch || p.b.batch == 1,
                  "Matmul with fused batch requires input tensors of shapes BCMK*11KN=BCMN or equivalent, but b is {}",
                  p.b.shape);
    CARD_REQUIRES(!config.fuse_batch || !p.a.is_transposed || p.a.batch == 1 || p.a.rows == 1,
                  "transpose_a with fuse_batch is not supported when batch dimensions exist and M_per_batch > 1, but a "
                  "is {}",
                  p.a.shape);
    CARD_REQUIRES(config.fuse_batch || !p.a.has_2d_shards(), "fuse_batch must be enabled when input A is sharded");
}

void check_kind(const TileByTileConfig& /*config*/, const TiledProduct& p) {
    require_strategy("Input A", p.a.memory, INTERLEAVED);
    require_strategy("Input B", p.b.memory, INTERLEAVED);
    CARD_REQUIRES(!p.memory.has_2d_shards(), "Unsupported op for output sharding: the output is {}",
                  p.memory.memory_layout());
    CARD_REQUIRES(!p.bias, "Bias is not supported for matmul multi core");
}

void check_kind(const ReuseConfig& config, const TiledProduct& p) {
    check_grid(config.compute_with_storage_grid_size, p);
    check_subblocks(config, p, p.compute.fp32_dest_acc_en ? 4 : registers_of(p.compute));
    if (config.per_core_M > p.a.rows || p.b.has_2d_shards()) {
        require_divisible("per_core_M", config.per_core_M, "M", p.a.rows);
        require_divisible("the total height of input A", p.rows(true), "per_core_M", config.per_core_M);
    } else {
        require_divisible("M", p.a.rows, "per_core_M", config.per_core_M);
    }
    require_equal("N", p.b.cols, "per_core_N", config.per_core_N);
    CARD_REQUIRES(p.a.batch == 1 || p.b.batch > 1,
                  "Batch broadcasting is not supported for the chosen program config, but a is {} and b is {}",
                  p.a.shape, p.b.shape);
    if (p.a.batch > 1) {
        require_divisible("M", p.a.rows, "out_subblock_h", config.out_subblock_h);
    }
    for (const MemoryConfig* memory : {&p.a.memory, &p.b.memory, &p.memory}) {
        CARD_REQUIRES(memory->memory_layout() != WIDTH_SHARDED,
                      "memory layout must not be WIDTH_SHARDED in a product by batches, got: {}", *memory);
    }
    if (p.a.has_2d_shards()) {
        require_shards_of_a(p, p.a.strategy(), config.per_core_M, p.a.orientation);
        require_equal("K", p.depth(), kShardWidth, p.a.shard_cols);
        require_equal("in0_block_w", config.in0_block_w, kShardWidth, p.a.shard_cols);
    }
    if (p.b.has_2d_shards()) {
        require_equal("N", p.b.cols, kWeightShardWidth, p.b.shard_cols);
        require_divisible("the height of input B's shards in tiles", p.b.shard_rows, "K", p.depth());
        CARD_REQUIRES(
            !p.a.has_2d_shards() ||
                (p.a.cores == p.b.cores && p.a.orientation == p.b.orientation && p.a.strategy() == p.b.strategy() &&
                 p.a.memory.buffer_type() == p.b.memory.buffer_type()),
            "Input tensors A and B must have matching memory layouts, shard grids and orientations, got A: {} "
            "vs B: {}",
            p.a.memory, p.b.memory);
    }
    const size_t blocks = p.rows(true) / config.per_core_M;
    const auto& asked = p.memory.shard_spec();
    if (const TiledOperand& sharded = p.a.has_2d_shards() ? p.a : p.b; sharded.is_sharded_in_l1()) {
        require_divisible("num_output_blocks", blocks, "the number of cores with shards", sharded.cores.num_cores());
    } else if (p.memory.has_2d_shards() && asked) {
        CARD_REQUIRES(blocks >= asked->num_cores(),
                      "num_output_blocks_total ({}) must be >= num_cores ({}); some cores would have no work", blocks,
                      asked->num_cores());
    }
}

void check_2d_weights(const Multicast2dConfig& config, const TiledProduct& p) {
    CARD_REQUIRES(!config.transpose_mcast, "Transpose MCAST not supported when input B is sharded");
    if (p.b.strategy() == HEIGHT_SHARDED && p.b.memory.is_dram()) {
        CARD_REQUIRES(!config.fuse_batch, "HEIGHT_SHARDED input B requires fuse_batch=false");
        require_divisible("the height of input B's shards in tiles", p.b.shard_rows, "K", p.depth());
        return;
    }
    require_strategy("Input B", p.b.memory, WIDTH_SHARDED);
    CARD_REQUIRES(p.b.cores.bounding_box().grid_size().y == 1,
                  "Width-sharded input tensor B must lie on one row of cores, got: {}", p.b.cores);
    if (p.b.is_sharded_in_l1()) {
        CARD_REQUIRES(p.a.strategy() != BLOCK_SHARDED,
                      "non-DRAM width sharded input B requires input A to be interleaved or height sharded, got: {}",
                      p.a.memory);
        require_equal("per_core_N", config.per_core_N, kWeightShardWidth, p.b.shard_cols);
    }
}

void check_kind(const Multicast2dConfig& config, const TiledProduct& p) {
    const CoreCoord grid = config.compute_with_storage_grid_size;
    check_grid(grid, p);
    check_multicast(config, p);
    const size_t rows = p.rows(config.fuse_batch);
    require_rows_for_shares(config.per_core_M, rows);
    const size_t down = div_up(rows, config.per_core_M);
    const size_t across = div_up(p.b.cols, config.per_core_N);
    const CoreCoord blocks = config.transpose_mcast ? CoreCoord(down, across) : CoreCoord(across, down);
    CARD_REQUIRES(
        blocks.x <= grid.x,
        "Num output blocks along x ({}) must be smaller than or equal to the number of columns in compute grid ({})",
        blocks.x, grid.x);
    CARD_REQUIRES(
        blocks.y <= grid.y,
        "Num output blocks along y ({}) must be smaller than or equal to the number of rows in compute grid ({})",
        blocks.y, grid.y);
    require_result_within(p, grid);
    if (p.a.strategy() == HEIGHT_SHARDED) {
        CARD_REQUIRES(!config.transpose_mcast, "Transpose MCAST not supported with HEIGHT_SHARDED layout");
        CARD_REQUIRES(p.a.cores.bounding_box().grid_size().x == 1,
                      "HEIGHT_SHARDED input A must have a single-column shard grid, got: {}", p.a.cores);
        require_equal("K", p.depth(), "in0_block_w", config.in0_block_w);
        require_equal("in0_block_w", config.in0_block_w, kShardWidth, p.a.shard_cols);
        require_equal("per_core_M", config.per_core_M, kShardHeight, p.a.shard_rows);
    } else if (p.a.has_2d_shards()) {
        require_shards_of_a(p, BLOCK_SHARDED, config.per_core_M,
                            config.transpose_mcast ? ShardOrientation::COL_MAJOR : ShardOrientation::ROW_MAJOR);
        require_divisible(kShardWidth, p.a.shard_cols, "in0_block_w", config.in0_block_w);
    }
    if (p.b.has_2d_shards()) {
        check_2d_weights(config, p);
    }
    if (p.memory.has_2d_shards()) {
        require_strategy("Output", p.memory, BLOCK_SHARDED);
        CARD_REQUIRES(config.fuse_batch || p.a.batch == 1,
                      "Block-sharded output is incompatible with batch > 1 unless fuse_batch is set, but a is {}",
                      p.a.shape);
    }
}

void check_gathering(const Multicast1dConfig& config, const TiledProduct& p) {
    CARD_REQUIRES(!config.mcast_in0, "Matmul1D does not support mcast_in0 and gather_in0 at the same time");
    CARD_REQUIRES(!p.a.is_transposed && !p.b.is_transposed, "transposes are not supported with gather_in0");
    CARD_REQUIRES(p.a.has_2d_shards(), "gather_in0 requires input A to be sharded");
    CARD_REQUIRES(!config.hop_cores.intersects(p.a.cores),
                  "hop_cores must not overlap with input A shard grid: {} and {}", config.hop_cores, p.a.cores);
    CARD_REQUIRES(p.b.strategy() == WIDTH_SHARDED || is_in_dram_pages(p.b.memory),
                  "Input tensor B must be width sharded or DRAM interleaved when using gather_in0, got: {}",
                  p.b.memory);
    CARD_REQUIRES(!p.b.is_sharded_in_l1() || p.b.cores == p.a.cores,
                  "input A and B must be sharded on the same cores for gather_in0, got A: {} vs B: {}", p.a.cores,
                  p.b.cores);
    const auto& shards = p.memory.shard_spec();
    CARD_REQUIRES(p.memory.has_2d_shards() && shards,
                  "Output shard spec must be provided when using gather_in0, got: {}", p.memory);
    CARD_REQUIRES(p.b.has_2d_shards() || (shards && shards->grid == p.a.cores),
                  "Input tensor A and output tensor must be sharded on the same cores when using gather_in0 and B is "
                  "interleaved, got: {} and {}",
                  p.a.memory, p.memory);
    CARD_REQUIRES(config.num_global_cb_receivers == 1 || p.is_prefetched,
                  "Num global CB receivers must be 1 when global CB is not provided, but is {}",
                  config.num_global_cb_receivers);
    CARD_REQUIRES(!p.bias, "Bias is not supported when using gather_in0");
}

void check_1d_shares(const Multicast1dConfig& config, const TiledProduct& p) {
    const CoreCoord grid = config.compute_with_storage_grid_size;
    check_grid(grid, p);
    CARD_REQUIRES(config.hop_cores.empty() && !config.stream_in1, "hop_cores and stream_in1 require gather_in0");
    const size_t rows = p.rows(config.fuse_batch);
    const size_t down = div_up(rows, config.per_core_M);
    const size_t across = div_up(p.b.cols, config.per_core_N);
    CARD_REQUIRES(down * across <= grid.x * grid.y, "Number of blocks exceeds number of cores: {} blocks > {} cores",
                  down * across, grid.x * grid.y);
    require_result_within(p, grid);
    if (p.sub_device) {
        const CoreCoord box = p.sub_device->bounding_box().grid_size();
        CARD_REQUIRES(p.sub_device->num_cores() == box.x * box.y && grid.x <= box.x && grid.y <= box.y,
                      "the sub-device's workers must be a rectangle that holds the config's {}x{} cores, got: {}",
                      grid.x, grid.y, *p.sub_device);
    }
    if (config.mcast_in0) {
        CARD_REQUIRES(down == 1, "mcast_in0 requires M ({}) to fit within a single per_core_M block ({})", rows,
                      config.per_core_M);
        return;
    }
    CARD_REQUIRES(across == 1, "mcast_in1 requires N ({}) to fit within a single per_core_N block ({})", p.b.cols,
                  config.per_core_N);
    require_rows_for_shares(config.per_core_M, rows);
    CARD_REQUIRES(round_up(p.b.cols, out_block_width(config)) == config.per_core_N,
                  "mcast_in1 requires the logical N tail to be in the final internal W block; got N={}, per_core_N={}, "
                  "out_block_w={}",
                  p.b.cols, config.per_core_N, out_block_width(config));
}

void check_kind(const Multicast1dConfig& config, const TiledProduct& p) {
    check_multicast(config, p);
    config.gather_in0 ? check_gathering(config, p) : check_1d_shares(config, p);
    const bool by_width = config.mcast_in0 || config.gather_in0;
    const TensorMemoryLayout strategy = by_width ? WIDTH_SHARDED : HEIGHT_SHARDED;
    if (p.a.has_2d_shards()) {
        require_shards_of_a(p, strategy, config.per_core_M);
        if (config.mcast_in0) {
            require_divisible(kShardWidth, p.a.shard_cols, "in0_block_w", config.in0_block_w);
        } else if (!by_width) {
            require_equal("K", p.depth(), kShardWidth, p.a.shard_cols);
        }
    }
    if (p.memory.has_2d_shards()) {
        if (const auto box = block_grid_of(p.memory); !box || (by_width ? box->y : box->x) != 1) {
            require_strategy("Output", p.memory, strategy);
        }
        if (!by_width) {
            require_equal("N", p.b.cols, "per_core_N", config.per_core_N);
        }
    }
    if (by_width && (p.a.has_2d_shards() || p.memory.has_2d_shards())) {
        require_equal("M", p.rows(config.fuse_batch), "per_core_M", config.per_core_M);
    }
    if (!by_width) {
        require_strategy("Input B", p.b.memory, INTERLEAVED);
    } else if (p.b.is_sharded_in_l1()) {
        require_strategy("Input B", p.b.memory, WIDTH_SHARDED);
        require_equal("per_core_N", config.per_core_N, kWeightShardWidth, p.b.shard_cols);
        if (p.bias) {
            require_equal("the width of the bias's shards in tiles", p.bias->shard_cols, kWeightShardWidth,
                          p.b.shard_cols);
        }
    }
    if (p.untilizes) {
        CARD_REQUIRES(!is_block_float(p.dtype),
                      "Unsupported data type: {}, only BFLOAT16 and FLOAT32 are supported with untilize_out", p.dtype);
        CARD_REQUIRES(!config.gather_in0 ||
                          (config.out_subblock_h == config.per_core_M && config.out_subblock_w == config.per_core_N),
                      "untilize_out with gather_in0 requires a single output subblock, but it is {}x{} of {}x{} tiles",
                      config.out_subblock_h, config.out_subblock_w, config.per_core_M, config.per_core_N);
    }
}

template <class Config>
void check_dram_sharded(const Config& config, const TiledProduct& p, TensorMemoryLayout strategy, size_t shard_rows) {
    check_core_shares(config, p);
    CARD_REQUIRES(p.a.has_2d_shards(), "Input tensor A must be sharded for DRAM sharded program config");
    CARD_REQUIRES(p.memory.has_2d_shards(), "Output memory config must be sharded for DRAM sharded program config");
    require_equal("M", p.a.rows, "per_core_M", config.per_core_M);
    require_shards_of_a(p, strategy, shard_rows);
    require_strategy("Input B", p.b.memory, strategy);
}

void check_kind(const DramShardedConfig& config, const TiledProduct& p) {
    CARD_REQUIRES(p.a.rows == 1, "currently only support in0 tensor height of tile height, but a is {}", p.a.shape);
    check_dram_sharded(config, p, WIDTH_SHARDED, config.per_core_M);
    CARD_REQUIRES(p.depth() % p.a.shard_cols == 0,
                  "in DRAM sharded Matmul we don't have support for un-even sharding currently. K: {}, per_core_K: {}",
                  p.depth(), p.a.shard_cols);
    if (config.in0_block_w <= p.a.shard_cols) {
        require_divisible(kShardWidth, p.a.shard_cols, "in0_block_w", config.in0_block_w);
    } else {
        require_divisible("in0_block_w", config.in0_block_w, kShardWidth, p.a.shard_cols);
        require_equal("the number of input A's shards", p.depth() / p.a.shard_cols, "that of its cores",
                      p.a.cores.num_cores());
    }
    CARD_REQUIRES(!p.b.is_by_columns(), "Only ROW_MAJOR sharding is supported for input B, got: {}", p.b.memory);
    const size_t workers = config.num_workers_per_dram_bank;
    const size_t most = p.chip.arch == ARCH::BLACKHOLE ? 3 : 1;
    CARD_REQUIRES(workers >= 1 && workers <= most, "num_workers_per_dram_bank must be in [1, {}] on this card, got {}",
                  most, workers);
    require_divisible(kWeightShardWidth, p.b.shard_cols, "num_workers_per_dram_bank", workers);
}

void check_kind(const BatchedDramConfig& config, const TiledProduct& p) {
    check_dram_sharded(config, p, HEIGHT_SHARDED, p.a.shard_rows);
    require_equal("N", p.b.cols, "per_core_N", config.per_core_N);
    const auto& shards = p.memory.shard_spec();
    CARD_REQUIRES(shards, "Output memory config must have a shard spec for batched DRAM sharded matmul");
    require_equal("Input storage cores", p.a.cores.num_cores(), "the number of DRAM banks", p.chip.dram_banks);
    require_equal("Output storage cores", shards ? shards->num_cores() : 0, "the number of DRAM banks",
                  p.chip.dram_banks);
}

/// Only a config that keeps all of `a` in L1 can use it for each of `b`'s matrices.
void check_batches(const MatmulProgramConfig& config, const TiledProduct& p) {
    const auto* line = std::get_if<Multicast1dConfig>(&config);
    CARD_REQUIRES(
        p.b.batch == 1 || p.a.batch == p.b.batch ||
            (line != nullptr && !line->fuse_batch && !line->mcast_in0 && !line->fused_activation &&
             !p.a.has_2d_shards() && !p.b.has_2d_shards()),
        "bmm (non-bcast matmul) expects input tensors of shapes BCMK*BCKN=BCMN, but a is {} and b is {}; one a "
        "serves a batch only with interleaved operands and a 1D config that has no fuse_batch, mcast_in0 or "
        "activation",
        p.a.shape, p.b.shape);
}

void check_fused_bias(const TiledOperand& bias, size_t rows, const TiledProduct& p) {
    CARD_REQUIRES(bias.layout == Layout::TILE, "Unsupported bias layout: {}, has to be TILE", bias.layout);
    CARD_REQUIRES(bias.rows == rows && bias.cols == p.b.cols,
                  "Unsupported bias shape: {} is not {} by {} tiles, as this config needs", bias.shape, rows, p.b.cols);
}

}  // namespace

void check_config(const MatmulProgramConfig& config, const TiledProduct& product) {
    const auto* line = std::get_if<Multicast1dConfig>(&config);
    TILEWORK_REQUIRES(!product.is_prefetched || (line != nullptr && line->gather_in0),
                      "a global_cb is implemented only for a 1D config with gather_in0");
    check_batches(config, product);
    std::visit([&](const auto& held) { check_kind(held, product); }, config);
    if (product.bias) {
        check_fused_bias(*product.bias, std::holds_alternative<ReuseConfig>(config) ? product.a.rows : 1, product);
    }
}

}  // namespace tilework
