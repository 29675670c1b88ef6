#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#pragma GCC visibility push(default)

namespace tilework {

/// Maths is done on 32-bit lanes. A lane holds a float, or the bits of an integer.
using Lane = float;

enum class LaneKind : uint8_t { Float, Signed, Unsigned };

inline Lane lane_from_bits(uint32_t bits) { return std::bit_cast<Lane>(bits); }
inline uint32_t bits_of(Lane lane) { return std::bit_cast<uint32_t>(lane); }

/// Routines that take a count of lanes may read and write on to the next multiple of this.
inline constexpr size_t kLaneGroup = 16;

/// Aligned working memory with unspecified contents, reused within a thread. Holds at least whole lane groups.
class Scratch {
public:
    explicit Scratch(size_t lanes);
    ~Scratch();
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;

    Lane* data() const { return data_; }

private:
    Lane* data_;
};

/// Sets a block of `rows` by `cols` lanes, and nothing beyond it.
void fill_lanes(Lane* block, size_t stride, size_t rows, size_t cols, Lane value);

/// Copies a block of `rows` by `cols` lanes, and nothing beyond it.
void copy_lanes(const Lane* from, size_t from_stride, Lane* to, size_t to_stride, size_t rows, size_t cols);

/// Writes the transpose of a block of `rows` by `cols` lanes, and nothing beyond it.
void transpose_lanes(const Lane* from, size_t from_stride, Lane* to, size_t to_stride, size_t rows, size_t cols);

/// Converts in place. Floats become integers by truncation and saturate (NaN gives 0); integers keep their bits.
void convert_lanes(Lane* lanes, size_t count, LaneKind from, LaneKind to);

}  // namespace tilework

#pragma GCC visibility pop
