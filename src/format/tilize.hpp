#pragma once

#include <array>
#include <span>
#include <vector>

#include "tilework/format/shape.hpp"
#include "tilework/format/tile.hpp"

// Reordering host vectors between rows and tiles.

#pragma GCC visibility push(default)

namespace tt::tt_metal {

/// Swizzled tiles are each row-major; the device's are four faces.
enum class TensorLayoutType : uint8_t { LIN_ROW_MAJOR, TILED_SWIZZLED, TILED_NFACES };

}  // namespace tt::tt_metal

namespace tilework {

/// Reorders `count` values of `value_bytes` each, which make up whole matrices of `rows` by `cols`.
void reorder_values(const void* from, void* to, size_t count, size_t value_bytes, uint32_t rows, uint32_t cols,
                    TensorLayoutType from_layout, TensorLayoutType to_layout);

}  // namespace tilework

namespace tt::tt_metal {

template <class T>
std::vector<T> convert_layout(std::span<const T> data, std::span<const uint32_t> shape, TensorLayoutType from,
                              TensorLayoutType to) {
    const Shape dims(shape);
    std::vector<T> reordered(data.size());
    tilework::reorder_values(data.data(), reordered.data(), data.size(), sizeof(T), dims.from_end(2), dims.from_end(1),
                             from, to);
    return reordered;
}

template <class T>
std::vector<T> convert_layout(const std::vector<T>& data, const std::vector<uint32_t>& shape, TensorLayoutType from,
                              TensorLayoutType to) {
    return convert_layout(std::span<const T>(data), std::span(shape), from, to);
}

template <class T>
std::vector<T> tilize_nfaces(const std::vector<T>& data, uint32_t rows, uint32_t cols) {
    return convert_layout(data, {rows, cols}, TensorLayoutType::LIN_ROW_MAJOR, TensorLayoutType::TILED_NFACES);
}

template <class T>
std::vector<T> untilize_nfaces(const std::vector<T>& data, uint32_t rows, uint32_t cols) {
    return convert_layout(data, {rows, cols}, TensorLayoutType::TILED_NFACES, TensorLayoutType::LIN_ROW_MAJOR);
}

template <class T>
std::vector<T> tilize_swizzled(const std::vector<T>& data, uint32_t rows, uint32_t cols) {
    return convert_layout(data, {rows, cols}, TensorLayoutType::LIN_ROW_MAJOR, TensorLayoutType::TILED_SWIZZLED);
}

template <class T>
std::vector<T> untilize_swizzled(const std::vector<T>& data, uint32_t rows, uint32_t cols) {
    return convert_layout(data, {rows, cols}, TensorLayoutType::TILED_SWIZZLED, TensorLayoutType::LIN_ROW_MAJOR);
}

template <class T>
std::vector<T> convert_layout_tile_swizzled_to_tile_nfaces(std::span<const T> data) {
    return convert_layout(data, Tile().get_tile_shape(), TensorLayoutType::TILED_SWIZZLED,
                          TensorLayoutType::TILED_NFACES);
}

template <class T>
std::vector<T> convert_layout_tile_nfaces_to_tile_swizzled(std::span<const T> data) {
    return convert_layout(data, Tile().get_tile_shape(), TensorLayoutType::TILED_NFACES,
                          TensorLayoutType::TILED_SWIZZLED);
}

/// The older forms, which work in place.
template <class T>
void tilize(std::vector<T>& data, uint32_t rows, uint32_t cols) {
    data = tilize_nfaces(data, rows, cols);
}

template <class T>
void untilize(std::vector<T>& data, uint32_t rows, uint32_t cols) {
    data = untilize_nfaces(data, rows, cols);
}

}  // namespace tt::tt_metal

#pragma GCC visibility pop
