// What each operation needs of the configuration, and the init that supplies it.

#include "tilework/tensix/compute/configuration.hpp"
#include "tilework/tensix/core.hpp"

namespace tilework::compute {
namespace {

constexpr std::array kBroadcastTypes{"NONE", "COL", "ROW", "SCALAR"};
constexpr std::array kBroadcastSuffixes{"", "cols", "rows", "scalar"};
constexpr std::array kPoolTypes{"SUM", "AVG", "MAX", "MIN"};
constexpr std::array kReduceDims{"REDUCE_ROW", "REDUCE_COL", "REDUCE_SCALAR"};

const char* verb_of(TwBinaryOp op) { return op == TW_BINARY_ADD ? "add" : op == TW_BINARY_SUB ? "sub" : "mul"; }
const char* type_of(TwBinaryOp op) {
    return op == TW_BINARY_ADD ? "ELWADD" : op == TW_BINARY_SUB ? "ELWSUB" : "ELWMUL";
}

/// These can take a tile from the unpacker straight into DST. All others need it in SrcA or SrcB.
constexpr TwOperations kBypassSources = tw::kMoves | tw::unary_broadcast(TW_BROADCAST_COLUMN) |
                                        tw::unary_broadcast(TW_BROADCAST_ROW) |
                                        tw::unary_broadcast(TW_BROADCAST_SCALAR);

/// Whether the mask hides a value that the kernel computed.
bool loses_values(TwReduce kept, TileView tile, const Operand& out) {
    for (uint32_t row = 0; row < out.rows(); ++row) {
        for (uint32_t col = 0; col < out.cols(); ++col) {
            const bool is_kept = (row == 0 || kept == TW_REDUCE_ROW) && (col == 0 || kept == TW_REDUCE_COLUMN);
            if (!is_kept && tile.lanes[row * kTileSide + col] != 0 && !tile.unwritten.has(row, col)) {
                return true;
            }
        }
    }
    return false;
}

}  // namespace

void Configuration::expect_route(const char* call, TwOperations operation, const Operand& in) {
    using enum DataFormat;
    const bool is_chosen = is_unpacked_to_dst(TW_SRC_A, in.cb());
    if (!is_chosen && in.format() != Int32 && in.format() != UInt32 && in.format() != RawUInt32) {
        return;
    }
    const KernelSource& kernel = processor_.kernel().source;
    const auto reads = [&](std::string_view but) {
        return fmt::format("{} reads {}, whose {} can only be unpacked straight to DST{}, {}", call, in.title(),
                           in.format(), is_chosen ? " because of UnpackToDestFp32" : "", but);
    };
    if ((operation & kBypassSources) == 0) {
        report_route(reads("and the matrix engine needs it in SrcA or SrcB"),
                     is_chosen ? "leave this buffer's unpack mode at its default, or copy_tile it and use the SFPU"
                               : "copy_tile it and use the SFPU's integer functions");
    } else if (is_chosen && !kernel.compute.fp32_dest_acc_en && !kernel.defines.contains("DST_ACCUM_MODE")) {
        report_route(reads("and DST holds 16 bits"),
                     "set fp32_dest_acc_en, or leave this buffer's unpack mode at its default");
    } else if (operation == tw::kCopy && (modes_ & TW_TRANSPOSE_WITHIN_FACES) != 0) {
        report_route(reads("and the unpacker cannot transpose within faces on the way there"),
                     "use transpose_init and transpose_tile");
    }
}

void Configuration::expect_reduced(TwReduce kept, TileView tile, const Operand& out) {
    if (!has_reduced_ && reduction_init_.name != nullptr && loses_values(kept, tile, out) && is_first_report_here()) {
        report(fmt::format(
                   "a tile that no reduction made is packed through the mask of {}, which zeroes all but its first {}",
                   reduction_init_.name, std::array{"column", "row", "value"}.at(kept)),
               "call reduce_uninit() after the reduction's last pack", reduction_init_, "the mask was set here");
    }
}

void Configuration::expect_copy(const char* call, const Operand& in) {
    expect_math(call, tw::kCopy, {&in, nullptr},
                [&] { return fmt::format("{}({})", uses_older_names_ ? "copy_tile_init" : "copy_init", in.cb()); });
}

void Configuration::expect_broadcast(const char* call, TwBroadcast broadcast, const Operand& in) {
    expect_math(call, tw::unary_broadcast(broadcast), {nullptr, &in, true}, [&] {
        return fmt::format("unary_bcast_init<BroadcastType::{}>({})", kBroadcastTypes[broadcast], in.cb());
    });
}

void Configuration::expect_transpose(const char* call, const Operand& in) {
    expect_math(call, tw::kTranspose, {&in, nullptr}, [&] {
        const bool is_older = std::string_view(call).starts_with("transpose_wh");
        return fmt::format("{}({})", is_older ? "transpose_wh_init_short" : "transpose_init", in.cb());
    });
}

void Configuration::expect_transpose_dst(const char* call) {
    expect_math(call, tw::kTransposeDst, {}, [&] {
        return fmt::format("{}_init{}()", call, std::string_view(call).starts_with("transpose_wh") ? "_short" : "");
    });
}

void Configuration::expect_binary(const char* call, TwBinaryOp op, TwBroadcast broadcast, const Operand& a,
                                  const Operand& b) {
    expect_math(call, tw::only(op, tw::any_arithmetic(broadcast)), {&a, &b}, [&] {
        if (broadcast == TW_NO_BROADCAST) {
            return fmt::format("{}{}_init({}, {})", verb_of(op), uses_older_names_ ? "_tiles" : "", a.cb(), b.cb());
        }
        const bool says_tiles = uses_older_names_ && broadcast == TW_BROADCAST_SCALAR && op != TW_BINARY_ADD;
        return fmt::format("{}{}_bcast_{}_init{}({}, {})", verb_of(op), says_tiles ? "_tiles" : "",
                           kBroadcastSuffixes[broadcast], uses_older_names_ ? "_short" : "", a.cb(), b.cb());
    });
}

void Configuration::expect_binary_with_dst(const char* call, TwBinaryOp op, bool dst_is_first, const Operand& in) {
    const Sources sources = dst_is_first ? Sources{nullptr, &in} : Sources{&in, nullptr};
    expect_math(call, tw::only(op, tw::any_arithmetic_with_dst(dst_is_first)), sources, [&] {
        const std::string reuse = fmt::format("EltwiseBinaryReuseDestType::DEST_TO_SRC{}", dst_is_first ? 'A' : 'B');
        return std::string_view(call) == "binary_dest_reuse_tiles"
                   ? fmt::format("{}_init<{}, {}>({})", call, type_of(op), reuse, in.cb())
                   : fmt::format("{}_reuse_dest_init<{}>({})", verb_of(op), reuse, in.cb());
    });
}

void Configuration::expect_matmul(const char* call, const Operand& in0, const Operand& in1, bool transposes,
                                  uint32_t cols, uint32_t rows, uint32_t depth) {
    const bool is_strict = processor_.core().chip().spec().arch == ARCH::WORMHOLE_B0;
    expect_math(call, is_strict ? tw::matmul(cols, rows) : tw::any_matmul_like(cols, rows), {&in1, &in0}, [&] {
        if (std::string_view(call) == "matmul_block") {
            return fmt::format("{}({}, {}, {}, {}, {}, {})",
                               uses_older_names_ ? "mm_block_init_short" : "matmul_block_init", in0.cb(), in1.cb(),
                               transposes, cols, rows, depth);
        }
        return fmt::format("{}({}, {}{})", uses_older_names_ ? "mm_init_short" : "matmul_init", in0.cb(), in1.cb(),
                           transposes ? ", true" : "");
    });
}

void Configuration::expect_reduction(const char* call, TwPool pool, TwReduce dim, const Operand& in,
                                     const Operand& scaler) {
    // Recent releases sum rows with a matmul, which takes the operands the other way round.
    const bool may_swap = dim == TW_REDUCE_ROW && pool != TW_POOL_MAX;
    expect_math(call, tw::reduction(dim), {&in, &scaler, may_swap}, [&] {
        return fmt::format("reduce_init<PoolType::{}, ReduceDim::{}>({}, {}, {})", kPoolTypes[pool], kReduceDims[dim],
                           in.cb(), scaler.cb(), formats_[TW_PACKER].cb);
    });
}

void Configuration::expect_pooling(const char* call, const Operand& in, const Operand& scaler, uint32_t tiles) {
    expect_math(call, tw::kPooling, {&in, &scaler},
                [&] { return fmt::format("tilizeA_B_reduce_init({}, {}, {})", in.cb(), scaler.cb(), tiles); });
}

void Configuration::expect_tilize(const char* call, const Operand& in, uint32_t tiles, const Operand& out) {
    expect_math(call, tw::kTilize, {&in, nullptr}, [&] {
        return fmt::format("{}tilize_init({}, {}, {})", std::string_view(call).starts_with("fast") ? "fast_" : "",
                           in.cb(), tiles, out.cb());
    });
    expect_pack(call, out);
    layout_change_ = {unpacker_.set_by, call, in.cb(), out.cb()};
}

void Configuration::expect_untilize(const char* call, const Operand& in, uint32_t tiles, const Operand& out) {
    if (std::string_view(call).starts_with("fast")) {
        const auto init = [&] { return fmt::format("fast_untilize_init<{}>({}, {})", tiles, in.cb(), out.cb()); };
        expect_math(call, tw::kCopy, {&in, nullptr}, init);
        expect_packer(call, tw::kPackRows, out, init);
        return;
    }
    expect_math(call, tw::kUntilize, {&in, nullptr}, [&] { return fmt::format("untilize_init({})", in.cb()); });
    expect_pack(call, out);
    layout_change_ = {unpacker_.set_by, call, in.cb()};
}

void Configuration::expect_pack_untilize(const char* call, const Operand* in, const TwUntilize& block,
                                         const Operand& out) {
    const auto init = [&] {
        const std::string widths = fmt::format("<{}, {}>", block.block_cols, block.full_cols);
        if (in != nullptr) {
            return fmt::format("pack_untilize_init{}({}, {})", widths, in->cb(), out.cb());
        }
        const bool is_older = std::string_view(call) == "pack_untilize_dst";
        return fmt::format("{}_init{}{}({})", call, is_older ? "_short" : "", widths, out.cb());
    };
    if (in != nullptr) {
        expect_math(call, tw::kCopy, {in, nullptr}, init);
    }
    expect_packer(call, tw::kPackRows, out, init);
}

void Configuration::expect_pack(const char* call, const Operand& out) {
    expect_packer(call, tw::kPackTiles, out, [&] { return fmt::format("pack_untilize_uninit({})", out.cb()); });
}

}  // namespace tilework::compute
