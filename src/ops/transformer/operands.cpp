#include "tilework/ops/transformer/operands.hpp"

namespace tilework {

void require_floats_of_rank(std::string_view name, const Tensor& tensor, size_t rank) {
    CARD_REQUIRES(is_floating_point(tensor.dtype()), "does not support integer inputs, but {} is {}", name,
                  tensor.dtype());
    CARD_REQUIRES(tensor.logical_shape().rank() == rank, "{} must have rank {}, but is {}", name, rank,
                  tensor.logical_shape());
}

void require_integers(std::string_view name, const Tensor& tensor, uint64_t count) {
    CARD_REQUIRES(!is_floating_point(tensor.dtype()), "Expect {} to be INT32, got {}", name, tensor.dtype());
    CARD_REQUIRES(tensor.logical_volume() >= count, "{} must hold {} values, but is {}", name, count,
                  tensor.logical_shape());
}

void require_page_table(const Tensor& table, uint32_t users) {
    require_integers("the page table", table, users);
    const Shape& shape = table.logical_shape();
    const std::optional<ShardSpec>& shards = table.shard_spec();
    const uint64_t copies = table.has_2d_shards() && shards ? shards->num_cores() : 1;
    CARD_REQUIRES(shape.rank() == 2 && shape[0] == users * copies,
                  "Page table batch size must match input batch size, but the table is {} for {} users", shape, users);
}

uint32_t blocks_in_use(const Tensor& table, uint32_t block_size, std::optional<uint32_t> modulo) {
    const uint32_t columns = table.logical_shape().from_end(1);
    CARD_REQUIRES(block_size != 0 && columns != 0, "a page table {} of blocks of {} holds no positions",
                  table.logical_shape(), block_size);
    if (!modulo) {
        return columns;
    }
    CARD_REQUIRES(*modulo != 0 && *modulo % block_size == 0 && *modulo / block_size <= columns,
                  "cache_position_modulo ({}) must be from 1 to {} whole blocks of {}", *modulo, columns, block_size);
    return *modulo / block_size;
}

uint32_t block_named(double entry, const Pages& cache) {
    TT_FATAL(entry >= 0 && entry < cache.shape()[0], "the page table names block {}, but the cache is {}", entry,
             cache.shape());
    return static_cast<uint32_t>(entry);
}

std::vector<double> numbers_if_given(const Pages* pages) {
    return pages != nullptr ? read_numbers(*pages) : std::vector<double>();
}

void read_or_zero(const Pages& pages, const Block& block, Lane* lanes, size_t stride) {
    Block part = block;
    part.rows = std::min(block.rows, pages.height() - std::min(block.row, pages.height()));
    part.cols = std::min(block.cols, pages.width() - std::min(block.col, pages.width()));
    if (part.rows != block.rows || part.cols != block.cols) {
        fill_lanes(lanes, stride, block.rows, block.cols, 0);
    }
    if (part.rows != 0 && part.cols != 0) {
        pages.read(part, lanes, stride);
    }
}

}  // namespace tilework
