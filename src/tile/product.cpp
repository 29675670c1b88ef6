#include "tilework/tile/product.hpp"

#include "tilework/tile/pairs.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tilework/tile/product.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "tilework/tile/formats-inl.hpp"
#include "tilework/tile/products-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tilework::HWY_NAMESPACE {
namespace {

using ProductTag = hn::CappedTag<float, kFaceSide>;
using ProductVector = hn::Vec<ProductTag>;
constexpr size_t kWidth = hn::MaxLanes(ProductTag());

/// As many rows of sums as leave registers for the operands.
constexpr size_t kRowsInRegisters = kWidth == 16 ? 8 : kWidth == 8 ? 3 : 1;

template <bool Paired, size_t Columns = kTileSide>
struct PanelOperand {
    static constexpr size_t kColumns = Columns;
    static constexpr bool kIsPaired = Paired;
    static constexpr bool kIsStored = false;

    const Lane* panel;
    const Lane* second = nullptr;

    HWY_INLINE void prefetch(size_t /*row*/) const {}
    HWY_INLINE ProductVector load(size_t row, size_t col) const {
        return hn::LoadU(ProductTag(), (col < kTileSide ? panel : second) + row * kTileSide + col % kTileSide);
    }
};

template <class Format>
struct TileOperand {
    static constexpr size_t kColumns = kTileSide;
    static constexpr bool kIsPaired = false;
    static constexpr bool kIsStored = true;
    static constexpr size_t kBytes = Format::kHeaderBytes + 2 * kTileSide * Format::kGroupBytes;

    const std::byte* tile;
    TileList upcoming;

    HWY_INLINE void prefetch(size_t row) const {
        // A small tile in pieces would keep too few bytes on their way.
        if (kBytes < 2048 && row < (kBytes + 63) / 64) {
            __builtin_prefetch(upcoming[kUpcomingTiles - 1] + row * 64);
        }
        for (size_t byte = 0; kBytes >= 2048 && byte < kBytes / kTileSide; byte += 64) {
            __builtin_prefetch(upcoming_piece(upcoming, row, kBytes / kTileSide) + byte);
        }
    }
    HWY_INLINE ProductVector load(size_t row, size_t col) const {
        const size_t left_half = row + (row & kFaceSide);
        return Format::load(ProductTag(), tile, left_half + (col & kFaceSide), col % kFaceSide);
    }
};

#if HWY_TARGET == HWY_AVX3
/// Its columns come interleaved, so the sums are too while they are in registers.
struct FourBitOperand : TileOperand<BlockFloatFormat<3>> {
    HWY_INLINE ProductVector load(size_t row, size_t col) const {
        return BlockFloatFormat<3>::load_interleaved(tile, row + (row & kFaceSide) + col);
    }
    static HWY_INLINE ProductVector interleaved(ProductVector sums) {
        return {_mm512_maskz_permutexvar_ps(
            0xFFFF, _mm512_setr_epi32(0, 8, 1, 9, 2, 10, 3, 11, 4, 12, 5, 13, 6, 14, 7, 15), sums.raw)};
    }
    static HWY_INLINE ProductVector in_order(ProductVector sums) {
        return {_mm512_maskz_permutexvar_ps(
            0xFFFF, _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 1, 3, 5, 7, 9, 11, 13, 15), sums.raw)};
    }
};

template <class Format>
using OperandOf = std::conditional_t<std::is_same_v<Format, BlockFloatFormat<3>>, FourBitOperand, TileOperand<Format>>;
#else
template <class Format>
using OperandOf = TileOperand<Format>;
#endif

template <class One>
struct TwoTiles : One {
    static constexpr size_t kColumns = size_t{2} * kTileSide;

    One second;

    HWY_INLINE void prefetch(size_t row) const {
        One::prefetch(row);
        second.prefetch(row);
    }
    HWY_INLINE ProductVector load(size_t row, size_t col) const {
        return col < kTileSide ? One::load(row, col) : second.load(row, col - kTileSide);
    }
};

template <size_t Rows, class Operand>
HWY_INLINE void multiply_rows(const Product& product, size_t first_row, Operand right) {
    constexpr size_t kVectorsPerRow = Operand::kColumns / kWidth;
    const ProductTag d;
    const size_t left_stride = product.left_stride;
    const size_t sums_stride = product.sums_stride;
    const Lane* left = product.left + first_row * left_stride;
    Lane* stored = product.sums + first_row * sums_stride;

    // One pointer walks the rows. GCC would otherwise keep an address for each, and spill them.
    const auto for_each_row = [&](auto visit) HWY_ATTR __attribute__((always_inline)) {
        Lane* lanes = stored;
#pragma GCC unroll 8
        for (size_t row = 0; row < Rows; ++row, lanes += sums_stride) {
            asm volatile("" : "+r"(lanes));
#pragma GCC unroll 32
            for (size_t vector = 0; vector < kVectorsPerRow; ++vector) {
                visit(row * kVectorsPerRow + vector, lanes + vector * kWidth, vector * kWidth % kFaceSide == 0);
            }
        }
    };
    std::array<ProductVector, Rows * kVectorsPerRow> sums;
    for_each_row([&](size_t i, const Lane* lanes, bool starts_line) HWY_ATTR __attribute__((always_inline)) {
        sums[i] = hn::LoadU(d, lanes);
        if constexpr (requires { &Operand::interleaved; }) {
            sums[i] = Operand::interleaved(sums[i]);
        }
        if (starts_line) {
            __builtin_prefetch(lanes + Rows * sums_stride);
        }
    });
    const auto add_term = [&](size_t k) HWY_ATTR __attribute__((always_inline)) {
        right.prefetch(k);
        std::array<ProductVector, Rows> factors;
#pragma GCC unroll 8
        for (size_t row = 0; row < Rows; ++row) {
            factors[row] = hn::Set(d, left[row * left_stride + k]);
        }
#pragma GCC unroll 32
        for (size_t vector = 0; vector < kVectorsPerRow; ++vector) {
            const ProductVector values = right.load(k, vector * kWidth);
#pragma GCC unroll 8
            for (size_t row = 0; row < Rows; ++row) {
                ProductVector& sum = sums[row * kVectorsPerRow + vector];
                sum = add_products<Operand::kIsPaired>(factors[row], values, sum);
            }
        }
    };
    const size_t depth = product.depth;
    // One row has too little maths to hide the working out of a tile's addresses.
    if (Rows == 1 && kWidth >= 8 && Operand::kIsStored && depth == kTileSide) {
#pragma GCC unroll 32
        for (size_t k = 0; k < kTileSide; ++k) {
            add_term(k);
        }
    } else {
#pragma GCC unroll 4
        for (size_t k = 0; k < depth; ++k) {
            add_term(k);
        }
    }
    for_each_row([&](size_t i, Lane* lanes, bool) HWY_ATTR __attribute__((always_inline)) {
        if constexpr (requires { &Operand::in_order; }) {
            sums[i] = Operand::in_order(sums[i]);
        }
        hn::StoreU(sums[i], d, lanes);
    });
}

template <size_t Rows, class Operand>
HWY_NOINLINE void multiply_blocks(const Product& given, size_t row, size_t blocks, Operand right) {
    const Product product = given;
    for (; blocks > 0; --blocks, row += Rows) {
        multiply_rows<Rows>(product, row, right);
    }
}

/// In blocks that differ by at most a row, since one of few rows waits on its own sums.
template <class Operand, size_t... Fewer>
HWY_INLINE void multiply_evenly(const Product& product, Operand right, std::index_sequence<Fewer...> /*heights*/) {
    constexpr uint32_t kMost = sizeof...(Fewer);
    static constexpr std::array kByHeight{multiply_blocks<Fewer + 1, Operand>...};
    const uint32_t blocks = (product.rows + kMost - 1) / kMost;
    if (product.rows % kMost == 0) {
        kByHeight.back()(product, 0, blocks, right);
        return;
    }
    const uint32_t height = product.rows / blocks;
    const uint32_t taller = product.rows % blocks;
    if (taller != 0) {
        kByHeight.at(height)(product, 0, taller, right);
    }
    kByHeight.at(height - 1)(product, size_t{taller} * (height + 1), blocks - taller, right);
}

template <class Format>
void multiply_by_tiles(const Product& given, TileList tiles, size_t count) {
    const auto operand = [&](size_t i)
                             HWY_ATTR { return OperandOf<Format>{TileOperand<Format>{tiles[i], tiles + i + 1}}; };
    Product product = given;
    size_t done = 0;
    if constexpr (kWidth == kFaceSide) {
        // One tile's row is only two sums, each of which would wait for itself.
        for (; product.rows == 1 && done + 2 <= count; done += 2, product.sums += size_t{2} * kTileSide) {
            multiply_rows<1>(product, 0, TwoTiles<OperandOf<Format>>{operand(done), operand(done + 1)});
        }
    }
    for (; done < count; ++done, product.sums += kTileSide) {
        // Decoding needs registers too.
        multiply_evenly(product, operand(done), std::make_index_sequence<(kRowsInRegisters + 1) / 2>());
    }
}

template <class Format>
void add_tile(TileList tiles, uint32_t rows, Lane* sums, size_t stride) {
    const ProductTag d;
    const TileOperand<Format> tile{*tiles, tiles + 1};
    const auto add_row = [&](size_t row) HWY_ATTR __attribute__((always_inline)) {
        tile.prefetch(row);
#pragma GCC unroll 4
        for (size_t col = 0; col < kTileSide; col += kWidth) {
            hn::StoreU(hn::Add(hn::LoadU(d, sums + col), tile.load(row, col)), d, sums + col);
        }
        sums += stride;
    };
    if (kWidth >= 8 && rows == kTileSide) {
#pragma GCC unroll 32
        for (size_t row = 0; row < kTileSide; ++row) {
            add_row(row);
        }
        return;
    }
    for (size_t row = 0; row < rows; ++row) {
        add_row(row);
    }
}

template <class Choose>
auto for_float_format(DataFormat format, Choose choose) {
    switch (format) {
        case DataFormat::Float32: return choose(Bits32Format());
        case DataFormat::Float16_b: return choose(Bfloat16Format<true>());
        case DataFormat::Bfp8_b: return choose(BlockFloatFormat<7>());
        case DataFormat::Bfp4_b: return choose(BlockFloatFormat<3>());
        default: TILEWORK_LACKS("a sum or a matrix product on the data format {} is not implemented", format);
    }
}

}  // namespace

void panel_product(const Product& product, const Lane* panel) {
    multiply_evenly(product, PanelOperand<false>{panel}, std::make_index_sequence<kRowsInRegisters>());
}

void paired_product([[maybe_unused]] const Product& product, [[maybe_unused]] const Lane* panel) {
#if HWY_TARGET == HWY_AVX3
    multiply_evenly(product, PanelOperand<true>{panel}, std::make_index_sequence<kRowsInRegisters>());
#else
    TT_THROW("products of pairs need AVX-512");
#endif
}

void panels_product(const Product& product, const Lane* panels, bool is_paired, uint32_t columns) {
    const Lane* second = panels + size_t{product.depth} * kTileSide;
#if HWY_TARGET == HWY_AVX3
    const auto in_blocks = [&]<size_t kColumns, size_t kRows>() HWY_ATTR {
        constexpr std::make_index_sequence<kRows> kHeights;
        is_paired ? multiply_evenly(product, PanelOperand<true, kColumns>{panels, second}, kHeights)
                  : multiply_evenly(product, PanelOperand<false, kColumns>{panels, second}, kHeights);
    };
    if (columns != kTileSide) {
        columns < kTileSide ? in_blocks.operator()<kFaceSide, 8>() : in_blocks.operator()<2 * kTileSide, 6>();
        return;
    }
#endif
    Product part = product;
    for (uint32_t col = 0; col < columns; col += kTileSide, part.sums += kTileSide) {
        (is_paired ? paired_product : panel_product)(part, col == 0 ? panels : second);
    }
}

TileProduct find_tile_product(DataFormat format) {
    return for_float_format(format, []<class Format>(Format) -> TileProduct { return multiply_by_tiles<Format>; });
}

TileSum find_tile_sum(DataFormat format) {
    return for_float_format(format, []<class Format>(Format) -> TileSum { return add_tile<Format>; });
}

template <bool Paired>
double multiply_adds_of(size_t rounds) {
    const ProductTag d;
    volatile float opaque = 0.5F;
    const ProductVector half = hn::Set(d, opaque);
    std::array<ProductVector, kWidth == 16 ? 24 : 12> chains;
#pragma GCC unroll 24
    for (ProductVector& chain : chains) {
        chain = hn::Set(d, opaque);
    }
    for (size_t round = 0; round < rounds; ++round) {
#pragma GCC unroll 24
        for (ProductVector& chain : chains) {
            chain = add_products<Paired>(half, half, chain);
        }
    }
#pragma GCC unroll 24
    for (const ProductVector& chain : chains) {
        opaque = hn::GetLane(hn::SumOfLanes(d, chain));
    }
    return (Paired ? 4.0 : 2.0) * static_cast<double>(rounds * chains.size() * kWidth);
}

double multiply_adds(size_t rounds) {
    return multiplies_pairs(DataFormat::Float16_b, DataFormat::Float16_b) ? multiply_adds_of<true>(rounds)
                                                                          : multiply_adds_of<false>(rounds);
}

}  // namespace tilework::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilework {

HWY_EXPORT(panel_product);
HWY_EXPORT(paired_product);
HWY_EXPORT(panels_product);
HWY_EXPORT(find_tile_product);
HWY_EXPORT(find_tile_sum);
HWY_EXPORT(multiply_adds);

void multiply_by_panel(const Product& product, const Lane* panel) {
    HWY_DYNAMIC_DISPATCH(panel_product)(product, panel);
}

void multiply_pairs(const Product& product, const Lane* panel) { HWY_DYNAMIC_DISPATCH(paired_product)(product, panel); }

void multiply_by_panels(const Product& product, const Lane* panels, bool is_paired, uint32_t columns) {
    HWY_DYNAMIC_DISPATCH(panels_product)(product, panels, is_paired, columns);
}

TileSum tile_sum_for(DataFormat format) { return HWY_DYNAMIC_DISPATCH(find_tile_sum)(format); }

TileProduct tile_product_for(DataFormat format) { return HWY_DYNAMIC_DISPATCH(find_tile_product)(format); }

double run_multiply_adds(size_t rounds) { return HWY_DYNAMIC_DISPATCH(multiply_adds)(rounds); }

}  // namespace tilework
#endif
