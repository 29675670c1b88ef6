#include "tilework/tensor/tensor_spec.hpp"

#include <limits>

#include "tilework/base/math.hpp"

namespace tt::tt_metal::TILEWORK_CURRENT {
namespace {

using tilework::kTileSide;

/// The width of a row-major tensor's pages, where its shards cut the rows.
std::optional<uint32_t> shard_page_width(const TensorLayout& layout) {
    const MemoryConfig& memory = layout.get_memory_config();
    const auto& shard = memory.shard_spec();
    const bool cuts_rows = memory.is_sharded() && memory.memory_layout() != TensorMemoryLayout::HEIGHT_SHARDED;
    return cuts_rows && shard && shard->shape[1] != 0 ? std::optional(shard->shape[1]) : std::nullopt;
}

Shape least_padded(const Shape& shape, const TensorLayout& layout) {
    const bool tiled = layout.get_layout() == Layout::TILE;
    Shape padded = shape.to_rank(std::max<size_t>(shape.rank(), tiled ? 2 : 1));
    const auto pad = [&](int axis, uint32_t multiple) {
        const uint64_t size = round_up(uint64_t{padded[axis]}, multiple);
        TT_FATAL(std::in_range<uint32_t>(size), "the size of {} overflows when it is padded", shape);
        padded[axis] = static_cast<uint32_t>(size);
    };
    if (tiled) {
        pad(-2, kTileSide);
        pad(-1, kTileSide);
    } else if (const auto width = shard_page_width(layout)) {
        pad(-1, *width);
    }
    return padded;
}

}  // namespace

TensorSpec::TensorSpec(const Shape& logical_shape, TensorLayout tensor_layout)
    : logical_(logical_shape), padded_(least_padded(logical_shape, tensor_layout)), layout_(std::move(tensor_layout)) {
    lay_out_pages();
}

TensorSpec::TensorSpec(const Shape& logical_shape, const Shape& padded_shape, TensorLayout tensor_layout)
    : logical_(logical_shape), padded_(least_padded(padded_shape, tensor_layout)), layout_(std::move(tensor_layout)) {
    TT_FATAL(padded_.rank() == least_padded(logical_, layout_).rank(),
             "the padded {} and the logical {} differ in rank", padded_shape, logical_);
    for (uint32_t n = 1; n <= padded_.rank(); ++n) {
        TT_FATAL(padded_.from_end(n) >= logical_.from_end(n), "the padded {} is smaller than the logical {}",
                 padded_shape, logical_);
    }
    lay_out_pages();
}

void TensorSpec::lay_out_pages() {
    const DataFormat format = datatype_to_dataformat_converter(data_type());
    TT_FATAL(layout() != Layout::INVALID, "a tensor cannot have {}", layout());
    TT_FATAL(layout() == Layout::TILE || !is_block_float(data_type()),
             "Layout must be Layout::TILE for bfloat8_b or bfloat4_b! Got {} for {}", layout(), data_type());
    // Leaves room for any page's bytes and alignment in 64 bits.
    TT_FATAL(padded_.volume() <= uint64_t{1} << 56, "the size of {} overflows", logical_);
    if (memory_config().is_sharded()) {
        check_shard_shape();
    }
    const uint64_t height = tilework::matrix_count(padded_) * padded_.from_end(2);
    const uint32_t width = padded_.from_end(1);
    if (layout() == Layout::TILE) {
        pages_ = {height / kTileSide, width / kTileSide, tile_size(format)};
    } else {
        pages_ = {height, width == 0 ? 0 : width / page_width(), uint64_t{page_width()} * datum_size(format)};
    }
    if (const auto shards = sharding()) {
        tilework::check_shards_fit(pages_, *shards);
    }
}

void TensorSpec::check_shard_shape() const {
    const auto& shard = memory_config().shard_spec();
    TT_FATAL(shard.has_value(), "a tensor in {} needs a shard spec", memory_config());
    const auto [rows, cols] = shard->shape;
    TT_FATAL(rows != 0 && cols != 0, "a shard cannot have the shape [{}, {}]", rows, cols);
    TT_FATAL(layout() != Layout::TILE || (rows % kTileSide == 0 && cols % kTileSide == 0),
             "Physical shard shape ({}, {}) must be tile {{32, 32}} sized! The tensor is {}", rows, cols, logical_);
    const TensorMemoryLayout strategy = memory_config().memory_layout();
    const uint64_t height = tilework::matrix_count(padded_) * padded_.from_end(2);
    TT_FATAL(strategy != TensorMemoryLayout::HEIGHT_SHARDED || cols == padded_.from_end(1) || padded_.volume() == 0,
             "Shard width {} must match physical width {} for height sharded; the tensor is {}", cols,
             padded_.from_end(1), logical_);
    TT_FATAL(strategy != TensorMemoryLayout::WIDTH_SHARDED || rows >= height,
             "Shard height {} must match physical height {} for width sharded; the tensor is {}", rows, height,
             logical_);
}

uint32_t TensorSpec::page_width() const {
    return layout() == Layout::TILE ? kTileSide : shard_page_width(layout_).value_or(std::max(padded_.from_end(1), 1U));
}

std::optional<tilework::Sharding> TensorSpec::sharding() const {
    const auto& shard = memory_config().shard_spec();
    if (!memory_config().is_sharded() || !shard) {
        return std::nullopt;
    }
    const bool tiled = layout() == Layout::TILE;
    return tilework::Sharding{memory_config().memory_layout(), shard->grid, shard->orientation,
                              tiled ? shard->shape[0] / kTileSide : shard->shape[0],
                              tiled ? shard->shape[1] / kTileSide : 1};
}

bool TensorSpec::has_extra_padding() const { return padded_ != least_padded(logical_, layout_); }

TensorSpec TensorSpec::with_memory_config(const MemoryConfig& memory_config) const {
    return {logical_, has_extra_padding() ? padded_ : logical_, TensorLayout(data_type(), layout(), memory_config)};
}

std::string describe(const TensorSpec& value) {
    return fmt::format("TensorSpec({}, {}, {}, {})", value.logical_shape(), value.data_type(), value.layout(),
                       value.memory_config());
}

}  // namespace tt::tt_metal::TILEWORK_CURRENT
