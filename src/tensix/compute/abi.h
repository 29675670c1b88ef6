#pragma once

// What compute kernels call. `cb` is a circular buffer's index, `tile` counts from its read cursor, and `dst` is a
// tile of DST. `call` is the name of the function that the kernel called, for messages.

#include "tilework/tensix/abi.h"
#include "tilework/tile/elementwise_table.hpp"

// NOLINTBEGIN(performance-enum-size)

#define TW_UNARY_ENUMERATOR(name, TYPE, ...) TW_UNARY_##TYPE,
#define TW_BINARY_ENUMERATOR(name, TYPE, ...) TW_BINARY_##TYPE,
enum TwUnaryOp : uint32_t { TILEWORK_UNARY_OPS(TW_UNARY_ENUMERATOR) };
enum TwBinaryOp : uint32_t { TILEWORK_BINARY_OPS(TW_BINARY_ENUMERATOR) };
#undef TW_UNARY_ENUMERATOR
#undef TW_BINARY_ENUMERATOR

enum TwLanes : uint32_t { TW_FLOAT, TW_SIGNED, TW_UNSIGNED };
enum TwBroadcast : uint32_t { TW_NO_BROADCAST, TW_BROADCAST_COLUMN, TW_BROADCAST_ROW, TW_BROADCAST_SCALAR };
enum TwPool : uint32_t { TW_POOL_SUM, TW_POOL_AVERAGE, TW_POOL_MAX, TW_POOL_MIN };
enum TwReduce : uint32_t { TW_REDUCE_ROW, TW_REDUCE_COLUMN, TW_REDUCE_SCALAR, TW_NO_REDUCE };
enum TwRelu : uint32_t { TW_NO_RELU, TW_ZERO_RELU, TW_MIN_THRESHOLD_RELU, TW_MAX_THRESHOLD_RELU };
enum TwSpecial : uint32_t { TW_BESSEL_I0, TW_BESSEL_I1, TW_INVERSE_ERF, TW_LOG_GAMMA, TW_POLYGAMMA };
enum TwPort : uint32_t { TW_SRC_A, TW_SRC_B, TW_PACKER };
/// Whether a call does something in every release or only in some.
enum TwCertainty : uint32_t { TW_SURELY, TW_PERHAPS };
/// How each lane of a result follows from that lane of up to three tiles.
enum TwDependence : uint32_t {
    TW_ON_ALL,
    TW_ON_PRODUCT,       // a * b + c
    TW_ON_FLOAT_CHOICE,  // a ? b : c
    TW_ON_INTEGER_CHOICE,
};

/// What an init leaves behind for the calls after it.
enum : uint32_t {
    TW_ACCUMULATE = 1,
    TW_TRANSPOSE_IN1 = 2,
    TW_TRANSPOSE_FACES = 4,
    TW_TRANSPOSE_WITHIN_FACES = 8,
    TW_RESET_PACKER = 16,
    TW_RESTORE_LAYOUT = 32,  // the unpacker stops tilizing or untilizing
    TW_KEEP_MODES = 64,
};

enum : uint32_t {
    TW_PACKERS_DST = 0x1000000,  // added to a `dst`: in the section that the packer holds, not the math thread
    TW_ALL_FACES = 0xF,          // `faces` has a bit for each
    TW_AFTER_LAST_PACK = 0xFFFFFFFF,
    TW_NO_CB = 0xFFFFFFFF,
    TW_NO_TILE = 0xFFFFFFFF,
};

// NOLINTEND(performance-enum-size)

/// A set from operations.h.
using TwOperations = uint64_t;

// The configuration. Only `modes` changes results; the rest is what a checked run holds later calls against.
TW_CALL void tw_compute_init(const char* call, uint32_t modes, TwOperations unpacker, TwOperations math);
TW_CALL void tw_start_up(const char* call, uint32_t src_a, uint32_t src_b, uint32_t out, TwCertainty certainty);
/// Unless `old_cb` is TW_NO_CB, this happens only if the two formats differ; TW_PERHAPS is then for equal ones.
TW_CALL void tw_set_format(const char* call, TwPort port, uint32_t old_cb, uint32_t cb, TwCertainty certainty);
TW_CALL void tw_pack_init(const char* call, TwOperations operations, TwCertainty certainty);
/// Sets of the SFPU's constants and tables, a bit for each.
TW_CALL void tw_sfpu_init(const char* call, uint32_t loaded, uint32_t spoiled);
TW_CALL void tw_sfpu_needs(const char* call, const char* init, uint32_t any_of);

TW_CALL void tw_compute_reserve_back(uint32_t cb, uint32_t pages);
TW_CALL void tw_compute_push_back(uint32_t cb, uint32_t pages);
TW_CALL void tw_compute_wait_front(uint32_t cb, uint32_t pages);
TW_CALL void tw_compute_pop_front(uint32_t cb, uint32_t pages);
TW_CALL uint32_t tw_tile_address(uint32_t cb, uint32_t tile);

/// Finishes the products that were put off, as any other call but `tw_matmul` does too.
TW_CALL void tw_compute_sync();

TW_CALL void tw_dst_acquire();
TW_CALL void tw_dst_commit();
TW_CALL void tw_dst_wait();
TW_CALL void tw_dst_release();
/// 32 rows of 32 lanes, valid until the next release.
TW_CALL float* tw_dst(uint32_t dst);
/// The same outside the handshake, for printing.
TW_CALL const float* tw_inspect_dst(uint32_t dst);
/// Comes before a kernel fills `out` through `tw_dst`, and says from what. Unused tiles are TW_NO_TILE.
TW_CALL void tw_dst_depends(uint32_t out, TwDependence how, uint32_t a, uint32_t b, uint32_t c);
/// One of SFPI's vectors of 32 lanes, counted from the first tile's first.
TW_CALL void tw_dst_load(uint32_t vector, void* lanes);
TW_CALL void tw_dst_store(uint32_t vector, const void* lanes);
/// The same, but a card's 16-bit DST cuts them short.
TW_CALL void tw_dst_store_floats(uint32_t vector, const void* lanes);
/// Under the sanitizer, after each of those: a word for each lane, with its origin if it was never written.
TW_CALL void tw_dst_load_origins(uint32_t vector, void* origins);
TW_CALL void tw_dst_store_origins(uint32_t vector, const void* origins);

// The matrix engine. `row` is the one that a row broadcast repeats.
TW_CALL void tw_copy_tile(const char* call, uint32_t cb, uint32_t tile, uint32_t dst);
TW_CALL void tw_broadcast_tile(const char* call, TwBroadcast broadcast, uint32_t cb, uint32_t tile, uint32_t dst);
TW_CALL void tw_transpose_tile(const char* call, uint32_t cb, uint32_t tile, uint32_t dst);
TW_CALL void tw_transpose_dst(const char* call, uint32_t dst, uint32_t modes);
TW_CALL void tw_binary_tiles(const char* call, TwBinaryOp op, TwBroadcast broadcast, uint32_t row, uint32_t cb_a,
                             uint32_t cb_b, uint32_t tile_a, uint32_t tile_b, uint32_t dst);
TW_CALL void tw_binary_with_dst(const char* call, TwBinaryOp op, uint32_t dst_is_first, uint32_t cb, uint32_t tile,
                                uint32_t dst);
TW_CALL void tw_matmul(const char* call, uint32_t cb_a, uint32_t cb_b, uint32_t tile_a, uint32_t tile_b, uint32_t dst,
                       uint32_t transpose, uint32_t cols, uint32_t rows, uint32_t a_row_stride);
TW_CALL void tw_reduce_tile(const char* call, TwPool pool, TwReduce dim, uint32_t cb, uint32_t scaler_cb, uint32_t tile,
                            uint32_t scaler_tile, uint32_t dst);
/// Names row-major data, `tiles` wide and `rows` high (0 for a tile's height), for `tw_reduce_staged` to take in turn.
TW_CALL void tw_stage_rows(const char* call, uint32_t cb, uint32_t scaler_cb, uint32_t tiles, uint32_t scaler_tile,
                           uint32_t rows, uint32_t cols);
TW_CALL void tw_reduce_staged(TwPool pool, TwReduce dim, uint32_t dst);

// The packer. `page` counts from the write cursor, or is TW_AFTER_LAST_PACK.
TW_CALL void tw_pack_tile(const char* call, uint32_t dst, uint32_t cb, uint32_t page);
TW_CALL void tw_pack_accumulate(uint32_t enabled);
TW_CALL void tw_pack_relu(TwRelu relu, float threshold);
TW_CALL void tw_pack_mask(TwReduce kept);

/// Where a block of tiles goes among the rows of a wider one. Zero `tile_rows` or `tile_cols` means the buffer's.
struct TwUntilize {
    uint32_t block_cols;
    uint32_t block_rows;
    uint32_t full_cols;
    uint32_t block_index;
    uint32_t tile_rows;
    uint32_t tile_cols;
};
TW_CALL void tw_tilize(const char* call, uint32_t from_cb, uint32_t tiles, uint32_t to_cb, uint32_t first_tile,
                       uint32_t page);
TW_CALL void tw_untilize(const char* call, uint32_t from_cb, uint32_t tiles, uint32_t to_cb, uint32_t first_tile,
                         uint32_t page);
TW_CALL void tw_pack_untilize(const char* call, uint32_t from_cb, uint32_t to_cb, const TwUntilize* block);
TW_CALL void tw_pack_untilize_dst(const char* call, uint32_t dst, uint32_t to_cb, const TwUntilize* block);

// The vector engine.
TW_CALL void tw_sfpu_unary(TwUnaryOp op, TwLanes lanes, uint32_t dst, float first, float second, uint32_t faces);
TW_CALL void tw_sfpu_binary(TwBinaryOp op, TwLanes lanes, uint32_t a, uint32_t b, uint32_t out, uint32_t faces);
TW_CALL void tw_sfpu_scalar(TwBinaryOp op, TwLanes lanes, uint32_t dst, uint32_t bits, uint32_t scalar_is_first,
                            uint32_t faces);
TW_CALL void tw_sfpu_broadcast(TwBinaryOp op, TwBroadcast broadcast, uint32_t dst, uint32_t repeated);
/// Applies a function to any 1024 floats, so that kernels can build others from it. Its parameters are 1 and infinity.
TW_CALL void tw_sfpu_map(TwUnaryOp op, float* lanes);
TW_CALL void tw_sfpu_special(TwSpecial function, uint32_t dst, uint32_t order);
TW_CALL void tw_sfpu_typecast(uint32_t dst, uint32_t from_format, uint32_t to_format);

// Threads are numbered as upstream's ThreadId: 0 is the first data-movement processor.
TW_CALL void tw_mailbox_write(uint32_t to_thread, uint32_t value);
TW_CALL uint32_t tw_mailbox_read(uint32_t from_thread);
