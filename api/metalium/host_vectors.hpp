#pragma once

// Upstream's global helpers for making and comparing host data. They use whichever `bfloat16` is global, so include
// this after it is chosen.

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <ostream>
#include <random>

#include "tilework/format/tile.hpp"
#include "tilework/tile/host_tiles.hpp"

template <>
struct fmt::formatter<bfloat16> : fmt::formatter<float> {
    auto format(bfloat16 value, fmt::format_context& context) const {
        return fmt::formatter<float>::format(value.to_float(), context);
    }
};

namespace tilework {

inline std::vector<float> uniform_floats(size_t count, float width, int seed, float offset) {
    std::mt19937 random(static_cast<uint32_t>(seed));
    std::uniform_real_distribution<float> uniform(0, width);
    std::vector<float> values(count);
    std::ranges::generate(values, [&] { return uniform(random) + offset; });
    return values;
}

}  // namespace tilework

/// The first is the low half.
inline uint32_t pack_two_bfloat16_into_uint32(std::pair<bfloat16, bfloat16> pair) {
    return pair.first.to_uint16() | static_cast<uint32_t>(pair.second.to_uint16()) << 16;
}

inline std::pair<bfloat16, bfloat16> unpack_two_bfloat16_from_uint32(uint32_t word) {
    return {std::bit_cast<bfloat16>(static_cast<uint16_t>(word)),
            std::bit_cast<bfloat16>(static_cast<uint16_t>(word >> 16))};
}

inline std::vector<uint32_t> pack_bfloat16_vec_into_uint32_vec(const std::vector<bfloat16>& values) {
    TT_FATAL(values.size() % 2 == 0, "bfloat16 values are packed in pairs, but there are {}", values.size());
    std::vector<uint32_t> words(values.size() / 2);
    for (size_t i = 0; i < words.size(); ++i) {
        words[i] = pack_two_bfloat16_into_uint32({values[2 * i], values[2 * i + 1]});
    }
    return words;
}

inline std::vector<bfloat16> unpack_uint32_vec_into_bfloat16_vec(
    const std::vector<uint32_t>& words, const std::function<bfloat16(const bfloat16&)>& transform = std::identity()) {
    std::vector<bfloat16> values;
    values.reserve(2 * words.size());
    for (const uint32_t word : words) {
        const auto [low, high] = unpack_two_bfloat16_from_uint32(word);
        values.push_back(transform(low));
        values.push_back(transform(high));
    }
    return values;
}

/// Uniform from `offset` to `offset + width`.
inline std::vector<bfloat16> create_random_vector_of_bfloat16_native(size_t bytes, float width, int seed,
                                                                     float offset = 0) {
    const std::vector<float> values = tilework::uniform_floats(bytes / sizeof(bfloat16), width, seed, offset);
    return {values.begin(), values.end()};
}

inline std::vector<uint32_t> create_random_vector_of_bfloat16(size_t bytes, int width, int seed, float offset = 0) {
    return pack_bfloat16_vec_into_uint32_vec(
        create_random_vector_of_bfloat16_native(bytes / 4 * 4, static_cast<float>(width), seed, offset));
}

inline std::vector<uint32_t> create_constant_vector_of_bfloat16(size_t bytes, float value) {
    return pack_bfloat16_vec_into_uint32_vec(std::vector<bfloat16>(bytes / 4 * 2, value));
}

/// Zeros, but for the first `ones` values of the diagonal.
inline std::vector<bfloat16> create_identity_matrix(int rows, int cols, int ones) {
    TT_FATAL(0 <= ones && ones <= std::min(rows, cols), "create_identity_matrix: a {}x{} matrix cannot have {} ones",
             rows, cols, ones);
    std::vector<bfloat16> values(static_cast<size_t>(rows) * static_cast<size_t>(cols), 0.0F);
    for (int i = 0; i < ones; ++i) {
        values[static_cast<size_t>(i) * static_cast<size_t>(cols + 1)] = 1.0F;
    }
    return values;
}

/// Within either tolerance; the relative one is of the larger magnitude.
inline bool is_close(float a, float b, float rtol = 0.01F, float atol = 0.001F) {
    const float difference = std::abs(a - b);
    return a == b || difference <= atol || difference < rtol * std::max(std::abs(a), std::abs(b));
}

/// Whether `agree` holds for each pair of bfloat16 values. If not, `first_failure` gets the word's index.
inline bool packed_uint32_t_vector_comparison(const std::vector<uint32_t>& a, const std::vector<uint32_t>& b,
                                              const std::function<bool(float, float)>& agree,
                                              int* first_failure = nullptr) {
    const auto [in_a, in_b] = std::ranges::mismatch(a, b, [&](uint32_t a_word, uint32_t b_word) {
        const auto [a_low, a_high] = unpack_two_bfloat16_from_uint32(a_word);
        const auto [b_low, b_high] = unpack_two_bfloat16_from_uint32(b_word);
        return agree(a_low.to_float(), b_low.to_float()) && agree(a_high.to_float(), b_high.to_float());
    });
    const bool all_agree = in_a == a.end() && in_b == b.end();
    if (!all_agree && first_failure != nullptr) {
        *first_failure = static_cast<int>(in_a - a.begin());
    }
    return all_agree;
}

// `is_exp_a` chooses the formats with 5-bit exponents.
#define TILEWORK_BLOCK_FLOAT_HELPERS(bfp, Bfp)                                                                       \
    inline std::vector<uint32_t> pack_fp32_vec_as_##bfp##_tiles(                                                     \
        std::span<const float> values, bool row_major, bool is_exp_a,                                                \
        const std::optional<tilework::Tile>& tile = std::nullopt) {                                                  \
        tilework::require_full_tile(tile);                                                                           \
        return tilework::pack_tiles(is_exp_a ? tilework::DataFormat::Bfp : tilework::DataFormat::Bfp##_b, values,    \
                                    row_major);                                                                      \
    }                                                                                                                \
    template <class T>                                                                                               \
    std::vector<uint32_t> pack_as_##bfp##_tiles(std::span<const T> values, bool row_major, bool is_exp_a,            \
                                                const std::optional<tilework::Tile>& tile = std::nullopt) {          \
        return pack_fp32_vec_as_##bfp##_tiles(std::vector<float>(values.begin(), values.end()), row_major, is_exp_a, \
                                              tile);                                                                 \
    }                                                                                                                \
    inline std::vector<float> unpack_##bfp##_tiles_into_float_vec(                                                   \
        std::span<const uint32_t> words, bool row_major, bool is_exp_a,                                              \
        const std::optional<tilework::Tile>& tile = std::nullopt) {                                                  \
        tilework::require_full_tile(tile);                                                                           \
        return tilework::unpack_tiles(is_exp_a ? tilework::DataFormat::Bfp : tilework::DataFormat::Bfp##_b, words,   \
                                      row_major);                                                                    \
    }                                                                                                                \
    inline std::vector<uint32_t> create_random_vector_of_##bfp(size_t bytes, bool is_exp_a, int width, int seed,     \
                                                               float offset = 0) {                                   \
        const size_t count = bytes / tile_size(tilework::DataFormat::Bfp) * tilework::constants::TILE_HW;            \
        return pack_fp32_vec_as_##bfp##_tiles(                                                                       \
            tilework::uniform_floats(count, static_cast<float>(width), seed, offset), true, is_exp_a);               \
    }                                                                                                                \
    inline std::vector<uint32_t> create_constant_vector_of_##bfp(size_t bytes, float value, bool is_exp_a) {         \
        return create_random_vector_of_##bfp(bytes, is_exp_a, 0, 0, value);                                          \
    }

TILEWORK_BLOCK_FLOAT_HELPERS(bfp8, Bfp8)
TILEWORK_BLOCK_FLOAT_HELPERS(bfp4, Bfp4)
#undef TILEWORK_BLOCK_FLOAT_HELPERS
