#include "tilework/ops/transformer/operands.hpp"

namespace tilework {

void require_tiled_4d(std::string_view op, std::string_view name, const Tensor& tensor) {
    require_on_device(op, tensor);
    require_tiled(op, tensor);
    require_floats(op, tensor);
    TT_FATAL(tensor.logical_shape().rank() == 4, "{}: {} must have rank 4, but is {}", op, name,
             tensor.logical_shape());
}

void require_indices(std::string_view op, std::string_view name, const Tensor& tensor, uint64_t count) {
    require_on_device(op, tensor);
    TT_FATAL(!is_floating_point(tensor.dtype()), "{}: Expect {} to be INT32, got {}", op, name, tensor.dtype());
    TT_FATAL(tensor.layout() == Layout::ROW_MAJOR, "{}: Expect {} to be ROW_MAJOR, got {}", op, name, tensor.layout());
    TT_FATAL(tensor.logical_volume() >= count, "{}: {} must hold {} values, but is {}", op, name, count,
             tensor.logical_shape());
}

void require_page_table(std::string_view op, const Tensor& table, uint32_t users) {
    require_indices(op, "the page table", table, users);
    const DataType wanted = table.is_sharded() ? DataType::UINT16 : DataType::INT32;
    TT_FATAL(table.dtype() == wanted, "{}: Expect page table to have datatype {}, got {}", op, wanted, table.dtype());
    const Shape& shape = table.logical_shape();
    const std::optional<ShardSpec>& shards = table.shard_spec();
    const uint64_t copies = table.is_sharded() && shards ? shards->num_cores() : 1;
    TT_FATAL(shape.rank() == 2 && shape[0] == users * copies,
             "{}: Page table batch size must match input batch size, but the table is {} for {} users", op, shape,
             users);
}

uint32_t blocks_in_use(std::string_view op, const Tensor& table, uint32_t block_size, std::optional<uint32_t> modulo) {
    const uint32_t columns = table.logical_shape().from_end(1);
    TT_FATAL(block_size != 0 && columns != 0, "{}: a page table {} of blocks of {} holds no positions", op,
             table.logical_shape(), block_size);
    if (!modulo) {
        return columns;
    }
    TT_FATAL(*modulo != 0 && *modulo % block_size == 0 && *modulo / block_size <= columns,
             "{}: cache_position_modulo ({}) must be from 1 to {} whole blocks of {}", op, *modulo, columns,
             block_size);
    return *modulo / block_size;
}

uint32_t block_named(std::string_view op, double entry, const Pages& cache) {
    TT_FATAL(entry >= 0 && entry < cache.shape()[0], "{}: the page table names block {}, but the cache is {}", op,
             entry, cache.shape());
    return static_cast<uint32_t>(entry);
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
