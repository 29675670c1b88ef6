#pragma once

#include "tilework/format/data_format.hpp"
#include "tilework/tile/lanes.hpp"

// Operands that hold two bfloat16 values in a lane, which `multiply_pairs` takes at twice the speed of fp32 where the
// CPU has AVX512-BF16. The earlier value is in the upper half, which makes each sum that of `multiply_by_panel` bit for
// bit, except that denormals count as zero. Call nothing else here unless `multiplies_pairs`.

#pragma GCC visibility push(default)

namespace tilework {

/// Whether this CPU gains by it, and bfloat16 holds every value of both formats.
bool multiplies_pairs(DataFormat left, DataFormat right);

/// A left operand pairs neighbours across a row, and a right operand down a column. A last odd value pairs with zero.
enum class Pairing : uint8_t { Across, Down };

/// Of a block of `rows` by `cols` lanes, and writes nothing beyond its pairs. `to` may be `from`.
void pair_lanes(Pairing pairing, const Lane* from, size_t from_stride, Lane* to, size_t to_stride, size_t rows,
                size_t cols);

/// As a codec's `unpack_tile`, of a Float16_b tile. To pair down, `first_row` and `rows` must be even.
/// `upcoming` is not null.
void pair_tile(Pairing pairing, const std::byte* tile, uint32_t first_row, uint32_t rows, Lane* to, size_t stride,
               const std::byte* upcoming);

/// Of consecutive Float16_b values.
void pair_run(const std::byte* values, size_t count, Lane* to);

}  // namespace tilework

#pragma GCC visibility pop
