#include "tilework/tensor/tensor_spec.hpp"

#include <limits>

#include "tilework/base/math.hpp"
#include "tilework/tensor/nd_shards.hpp"

namespace tt::tt_metal {
namespace {

/// The width of a sharded row-major tensor's pages.
std::optional<uint32_t> shard_page_width(const TensorLayout& layout) {
    const MemoryConfig& memory = layout.get_memory_config();
    if (const auto& nd = memory.nd_shard_spec(); nd && nd->shard_shape.from_end(1) != 0) {
        return nd->shard_shape.from_end(1);
    }
    const auto& shard = memory.shard_spec();
    return memory.is_sharded() && shard && shard->shape[1] != 0 ? std::optional(shard->shape[1]) : std::nullopt;
}

Shape least_padded(const Shape& shape, const TensorLayout& layout) {
    const bool tiled = layout.get_layout() == Layout::TILE;
    Shape padded = shape.to_rank(std::max<size_t>(shape.rank(), tiled ? 2 : 1));
    const auto pad = [&](int axis, uint32_t multiple) {
        const uint64_t size = round_up(uint64_t{padded[axis]}, multiple);
        CARD_REQUIRES(std::in_range<uint32_t>(size), "the size of {} overflows when it is padded", shape);
        padded[axis] = static_cast<uint32_t>(size);
    };
    if (tiled) {
        pad(-2, layout.get_page_config().get_tile().get_height());
        pad(-1, layout.get_page_config().get_tile().get_width());
    } else if (const auto width = shard_page_width(layout)) {
        pad(-1, *width);
    }
    return padded;
}

}  // namespace

TensorLayout TensorLayout::fromPaddedShape(DataType dtype, const PageConfig& page_config,
                                           const MemoryConfig& memory_config, const Shape& logical_shape,
                                           const Shape& padded_shape) {
    TensorLayout plain(dtype, page_config, memory_config);
    if (memory_config.shard_spec() || padded_shape.volume() == 0 || logical_shape == padded_shape ||
        least_padded(logical_shape, plain) == padded_shape) {
        return plain;
    }
    Alignment alignment = padded_shape;
    for (int axis = static_cast<int>(alignment.rank()) - 3; axis >= 0; --axis) {
        alignment[axis] *= alignment[axis + 1];
    }
    return {dtype, page_config, memory_config, alignment};
}

const Alignment& TensorLayout::get_alignment() const {
    static constexpr Alignment kNone;
    return alignment_ ? *alignment_ : kNone;
}

Shape TensorLayout::compute_padded_shape(const Shape& shape) const {
    if (!alignment_) {
        return least_padded(shape, *this);
    }
    Shape padded = shape.to_rank(std::max(shape.rank(), alignment_->rank()));
    uint64_t rows = 1;
    for (int axis = -1; -axis <= static_cast<int>(alignment_->rank()); --axis) {
        const uint32_t multiple = (*alignment_)[axis];
        CARD_REQUIRES(multiple != 0 && (rows == 0 || rows % multiple == 0 || multiple % rows == 0),
                      "Padded shape can't be deducted from the alignment {} and {}", *alignment_, shape);
        if (rows % multiple != 0) {
            padded[axis] = round_up(padded[axis], static_cast<uint32_t>(multiple / rows));
        }
        rows *= axis == -1 ? 1 : padded[axis];
    }
    return least_padded(padded, *this);
}

TensorSpec::TensorSpec(const Shape& logical_shape, TensorLayout tensor_layout)
    : logical_(logical_shape),
      padded_(tensor_layout.compute_padded_shape(logical_shape)),
      layout_(std::move(tensor_layout)) {
    lay_out_pages();
}

TensorSpec::TensorSpec(const Shape& logical_shape, const Shape& padded_shape, TensorLayout tensor_layout)
    : logical_(logical_shape), padded_(least_padded(padded_shape, tensor_layout)), layout_(std::move(tensor_layout)) {
    CARD_REQUIRES(padded_.rank() == least_padded(logical_, layout_).rank(),
                  "the padded {} and the logical {} differ in rank", padded_shape, logical_);
    for (uint32_t n = 1; n <= padded_.rank(); ++n) {
        CARD_REQUIRES(padded_.from_end(n) >= logical_.from_end(n), "the padded {} is smaller than the logical {}",
                      padded_shape, logical_);
    }
    lay_out_pages();
}

void TensorSpec::lay_out_pages() {
    if (!layout_.get_alignment().empty()) {
        layout_ = {data_type(), page_config(), memory_config()};
    }
    if (const auto& nd = memory_config().nd_shard_spec()) {
        layout_ = {data_type(), page_config(),
                   tilework::settled_nd_shards(memory_config().buffer_type(), *nd, padded_)};
    }
    const DataFormat format = datatype_to_dataformat_converter(data_type());
    CARD_REQUIRES(layout() != Layout::INVALID, "a tensor cannot have {}", layout());
    CARD_REQUIRES(layout() == Layout::TILE || !is_block_float(data_type()),
                  "Layout must be Layout::TILE for bfloat8_b or bfloat4_b! Got {} for {}", layout(), data_type());
    CARD_REQUIRES(layout() == Layout::ROW_MAJOR || data_type() != DataType::FP8_E4M3,
                  "Only ROW_MAJOR layout is supported for FP8_E4M3 dtype! The tensor is {}", logical_);
    // Leaves room for any page's bytes and alignment in 64 bits.
    CARD_REQUIRES(padded_.volume() <= uint64_t{1} << 56, "the size of {} overflows", logical_);
    if (memory_config().is_sharded()) {
        check_shard_shape();
    }
    const uint64_t height = tilework::matrix_count(padded_) * padded_.from_end(2);
    const uint32_t width = padded_.from_end(1);
    if (layout() == Layout::TILE) {
        pages_ = {height / page_height(), width / page_width(), tile().get_tile_size(format)};
    } else {
        pages_ = {height, width == 0 ? 0 : width / page_width(), uint64_t{page_width()} * datum_size(format)};
    }
    if (const auto shards = sharding()) {
        tilework::check_shards_fit(pages_, *shards);
    }
}

void TensorSpec::check_shard_shape() const {
    if (const auto& nd = memory_config().nd_shard_spec(); nd && !memory_config().has_2d_shards()) {
        const Shape& shape = nd->shard_shape;
        CARD_REQUIRES(shape.from_end(2) % page_height() == 0 && shape.from_end(1) % page_width() == 0,
                      "Shard shape {} must be a multiple of the page shape [{}, {}]", shape, page_height(),
                      page_width());
        TILEWORK_REQUIRES(nd->shard_distribution_strategy == ShardDistributionStrategy::ROUND_ROBIN_1D,
                          "only ROUND_ROBIN_1D is implemented for shards that are not blocks of {}, as {}", padded_,
                          *nd);
        return;
    }
    const auto& shard = memory_config().shard_spec();
    CARD_REQUIRES(shard.has_value(), "a tensor in {} needs a shard spec", memory_config());
    const auto [rows, cols] = shard->shape;
    CARD_REQUIRES(rows != 0 && cols != 0, "a shard cannot have the shape [{}, {}]", rows, cols);
    CARD_REQUIRES(layout() != Layout::TILE || (rows % page_height() == 0 && cols % page_width() == 0),
                  "Physical shard shape ({}, {}) must be tile {{{}, {}}} sized! The tensor is {}", rows, cols,
                  page_height(), page_width(), logical_);
    const TensorMemoryLayout strategy = memory_config().memory_layout();
    const uint64_t height = tilework::matrix_count(padded_) * padded_.from_end(2);
    CARD_REQUIRES(
        strategy != TensorMemoryLayout::HEIGHT_SHARDED || cols == padded_.from_end(1) || padded_.volume() == 0,
        "Shard width {} must match physical width {} for height sharded; the tensor is {}", cols, padded_.from_end(1),
        logical_);
    CARD_REQUIRES(strategy != TensorMemoryLayout::WIDTH_SHARDED || rows >= height,
                  "Shard height {} must match physical height {} for width sharded; the tensor is {}", rows, height,
                  logical_);
}

uint32_t TensorSpec::page_width() const {
    return layout() == Layout::TILE ? tile().get_width()
                                    : shard_page_width(layout_).value_or(std::max(padded_.from_end(1), 1U));
}

std::optional<tilework::Sharding> TensorSpec::sharding() const {
    const MemoryConfig& memory = memory_config();
    if (const auto& shard = memory.shard_spec(); shard && memory.has_2d_shards()) {
        return tilework::Sharding{memory.memory_layout(),
                                  shard->grid,
                                  shard->orientation,
                                  shard->shape[0] / page_height(),
                                  layout() == Layout::TILE ? shard->shape[1] / page_width() : 1,
                                  {},
                                  {},
                                  {page_height(), page_width()}};
    }
    const auto& nd = memory.nd_shard_spec();
    if (!nd) {
        return std::nullopt;
    }
    const auto in_pages = [&](const Shape& shape) {
        Shape pages = shape.to_rank(std::max<size_t>(padded_.rank(), 2));
        pages[-2] /= page_height();
        pages[-1] /= page_width();
        return pages;
    };
    const Shape shard = in_pages(nd->shard_shape);
    return tilework::Sharding{
        memory.memory_layout(),       nd->grid, nd->orientation, shard.volume(), 1, in_pages(padded_), shard,
        {page_height(), page_width()}};
}

BufferShardingArgs TensorSpec::compute_buffer_sharding_args() const {
    const std::optional<tilework::Sharding> shards = sharding();
    return tilework::sharding_args_of(pages_, shards ? &*shards : nullptr);
}

size_t TensorSpec::compute_consumed_memory_bytes_per_bank(size_t page_alignment, size_t num_banks) const {
    const BufferShardingArgs args = compute_buffer_sharding_args();
    const auto& shards = args.buffer_distribution_spec();
    return (shards ? shards->max_num_dev_pages_per_core() : div_up(pages_.pages(), num_banks)) *
           round_up(pages_.page_bytes, page_alignment);
}

namespace {

TensorSpec cut_into(const TensorSpec& spec, uint64_t down, uint64_t across, const NdShardSpec& cores,
                    ShardShapeAlignment alignment) {
    CARD_REQUIRES(down * across != 0, "a shard grid needs at least one core");
    const Shape& padded = spec.padded_shape();
    const Shape shard(std::array{tilework::div_up(tilework::matrix_count(padded) * padded.from_end(2), down),
                                 tilework::div_up(uint64_t{padded.from_end(1)}, across)});
    return spec.sharded({shard, cores.grid, cores.orientation}, alignment);
}

}  // namespace

TensorSpec TensorSpec::height_sharded(const CoreRangeSet& grid, ShardOrientation order) const {
    return cut_into(*this, grid.num_cores(), 1, {{}, grid, order}, ShardShapeAlignment::REQUIRED);
}

TensorSpec TensorSpec::width_sharded(const CoreRangeSet& grid, ShardOrientation order) const {
    return cut_into(*this, 1, grid.num_cores(), {{}, grid, order}, ShardShapeAlignment::REQUIRED);
}

TensorSpec TensorSpec::block_sharded(const CoreRange& grid, ShardOrientation order) const {
    const auto [x, y] = grid.grid_size();
    const bool by_rows = order == ShardOrientation::ROW_MAJOR;
    return cut_into(*this, by_rows ? y : x, by_rows ? x : y, {{}, grid, order}, ShardShapeAlignment::RECOMMENDED);
}

TensorSpec TensorSpec::sharded(NdShardSpec shards, ShardShapeAlignment alignment) const {
    Shape& shape = shards.shard_shape;
    if (alignment != ShardShapeAlignment::NONE && layout() == Layout::TILE) {
        CARD_REQUIRES(shape.rank() >= 2, "shards of tiles need two dimensions, but these are {}", shape);
        shape[-2] = round_up(shape[-2], tile().get_height());
        shape[-1] = round_up(shape[-1], tile().get_width());
    } else if (alignment == ShardShapeAlignment::RECOMMENDED && !shape.empty()) {
        constexpr uint32_t kBestRowBytes = 64;
        shape[-1] = round_up(shape[-1], kBestRowBytes / datum_size(datatype_to_dataformat_converter(data_type())));
    }
    return {logical_, {data_type(), page_config(), {memory_config().buffer_type(), std::move(shards)}}};
}

bool TensorSpec::has_extra_padding() const { return padded_ != least_padded(logical_, layout_); }

TensorSpec TensorSpec::with_memory_config(const MemoryConfig& memory_config) const {
    return {logical_, has_extra_padding() ? padded_ : logical_,
            TensorLayout(data_type(), page_config(), memory_config)};
}

std::string describe(const TensorSpec& value) {
    return fmt::format("TensorSpec({}, {}, {}, {})", value.logical_shape(), value.data_type(), value.layout(),
                       value.memory_config());
}

}  // namespace tt::tt_metal
