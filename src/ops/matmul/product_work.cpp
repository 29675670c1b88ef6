// What the cores of each kind of config multiply, read, pass on and write.

#include "tilework/base/math.hpp"
#include "tilework/ops/matmul/tiled_product.hpp"
#include "tilework/tile/sfpu_passes.hpp"

namespace tilework {
namespace {

/// How a config cuts a product, in tiles. Each core's share is made of blocks, and each block is summed in steps.
struct ProductCuts {
    uint64_t down = 1;  // shares
    uint64_t across = 1;
    uint64_t rows = 1;  // of a block
    uint64_t cols = 1;
    uint64_t blocks = 1;  // on the busiest core
    uint64_t step = 1;
    uint64_t sub_rows = 1;  // of what DST holds at once
    uint64_t sub_cols = 1;
};

uint64_t bytes_of_tile(const TiledOperand& operand) { return operand.tile.get_tile_size(row_of(operand.dtype).format); }

template <class Config>
ProductCuts cuts_of(const Config& config, const TiledProduct& p, uint64_t tiles_of_a_core) {
    ProductCuts cuts;
    if constexpr (requires { config.out_block_h; }) {
        cuts = {div_up(p.rows(config.fuse_batch), config.per_core_M), div_up(p.b.cols, config.per_core_N),
                out_block_height(config), out_block_width(config)};
    } else if constexpr (std::same_as<Config, ReuseConfig>) {
        cuts.rows = std::min<uint64_t>(config.per_core_M, p.a.rows);
        cuts.cols = config.per_core_N;
    } else if constexpr (!std::same_as<Config, TileByTileConfig>) {
        cuts.cols = std::same_as<Config, DramShardedConfig> ? tiles_of_a_core : config.per_core_N;
        cuts.sub_cols = std::min<uint64_t>(cuts.cols, p.compute.fp32_dest_acc_en ? 4 : 8);
    }
    if constexpr (requires { config.in0_block_w; }) {
        cuts.step = std::max<uint64_t>(config.in0_block_w, 1);
    }
    if constexpr (requires { config.out_subblock_h; }) {
        cuts.sub_rows = config.out_subblock_h;
        cuts.sub_cols = config.out_subblock_w;
    }
    cuts.blocks = div_up(tiles_of_a_core, std::max<uint64_t>(cuts.rows * cuts.cols, 1));
    return cuts;
}

/// For each step of each block, `senders` cores fetch `side` lines of an operand, and perhaps pass them on.
Stream fetching(const TiledOperand& operand, const ProductCuts& cuts, uint64_t side, uint64_t depth, uint64_t senders,
                bool is_multicast) {
    const uint64_t tiles = senders * cuts.blocks * side * depth;
    Stream stream{.memory = operand.memory.is_dram() ? Stream::Memory::Dram : Stream::Memory::L1,
                  .bytes = tiles * bytes_of_tile(operand),
                  .transfers = tiles,
                  .batch = side * cuts.step,
                  .cores = static_cast<uint32_t>(senders),
                  .is_multicast = is_multicast};
    if (operand.is_sharded_in_l1()) {
        stream.memory = Stream::Memory::OwnL1;
        stream.transfers = is_multicast ? div_up(tiles, std::max<uint64_t>(stream.batch, 1)) : 0;
        stream.batch = 1;
    }
    return stream;
}

template <class Config>
std::vector<Stream> operand_streams(const Config& config, const TiledProduct& p, const ProductCuts& cuts,
                                    uint64_t cores) {
    constexpr bool kMulticasts = requires { config.out_block_h; };
    constexpr bool kIsDramSharded = std::same_as<Config, DramShardedConfig>;
    Stream a = fetching(p.a, cuts, cuts.rows, p.depth(),
                        kMulticasts      ? cuts.down
                        : kIsDramSharded ? 1
                                         : cores,
                        kIsDramSharded || cuts.across > 1);
    Stream b = fetching(p.b, cuts, cuts.cols, p.depth(), kMulticasts ? cuts.across : cores, cuts.down > 1);
    a.is_crosswise = true;
    if (kIsDramSharded || std::same_as<Config, BatchedDramConfig>) {
        b.is_from_nearest_bank = true;
        b.transfers = div_up(b.bytes, uint64_t{8192});
    }
    if constexpr (requires { config.gather_in0; }) {
        if (config.gather_in0) {
            // Each shard goes round the ring, one core at a time.
            a = {.memory = Stream::Memory::L1,
                 .bytes = cores * cuts.rows * p.depth() * bytes_of_tile(p.a),
                 .transfers = cores * cores};
            b.batch = cuts.cols * p.a.shard_cols;
        }
    }
    return p.is_prefetched ? std::vector{a} : std::vector{a, b};
}

template <class Config>
Work work_with(const Config& config, const TiledProduct& p, uint64_t cores, uint64_t tiles, DataType sums) {
    const ProductCuts cuts = cuts_of(config, p, tiles);
    const uint64_t products = tiles * p.depth();
    const uint64_t steps = std::same_as<Config, TileByTileConfig> ? 1 : div_up(p.depth(), cuts.step);
    Work work{.matrix_tiles = products,
              .fidelity = p.compute.math_fidelity,
              .unpacked_bytes = products * bytes_of_tile(p.a) / std::max<uint64_t>(cuts.sub_cols, 1) +
                                products * bytes_of_tile(p.b) / std::max<uint64_t>(cuts.sub_rows, 1),
              .packed_sums_bytes = tiles * steps * tile_bytes(sums),
              .packed_bytes = p.bias ? tiles * tile_bytes(p.dtype) : 0,
              .write_steps = cuts.blocks,
              .streams = operand_streams(config, p, cuts, cores)};
    if constexpr (requires { config.fused_activation; }) {
        // The packer does a relu for nothing.
        const auto op =
            config.fused_activation ? static_cast<UnaryOpType>(config.fused_activation->op_type) : UnaryOpType::RELU;
        work.vector_tiles = op != UnaryOpType::RELU ? tiles * sfpu_passes(op) : 0;
    }
    if (!p.memory.has_2d_shards()) {
        const uint64_t results = std::max(p.a.batch, p.b.batch) * p.a.rows * p.b.cols;
        work.streams.push_back({.memory = p.memory.is_dram() ? Stream::Memory::Dram : Stream::Memory::L1,
                                .writes = true,
                                .bytes = results * tile_bytes(p.dtype),
                                .transfers = results,
                                .batch = cuts.sub_rows * cuts.sub_cols,
                                .is_crosswise = true});
    }
    return work;
}

}  // namespace

Work product_work(const MatmulProgramConfig& config, const TiledProduct& p, uint64_t cores, uint64_t tiles_of_a_core,
                  DataType sums) {
    return std::visit([&](const auto& held) { return work_with(held, p, cores, tiles_of_a_core, sums); }, config);
}

std::string product_attributes(const MatmulProgramConfig& config, const TiledProduct& p) {
    return std::visit(
        [&]<class Config>(const Config& held) {
            const ProductCuts cuts = cuts_of(held, p, 1);
            return fmt::format("{{'program_config': '{}(in0_block_w={};out_subblock_h={};out_subblock_w={})'}}",
                               std::same_as<Config, DramShardedConfig>
                                   ? "MatmulMultiCoreReuseMultiCastDRAMShardedProgramConfig"
                                   : "MatmulProgramConfig",
                               cuts.step, cuts.sub_rows, cuts.sub_cols);
        },
        config);
}

}  // namespace tilework
