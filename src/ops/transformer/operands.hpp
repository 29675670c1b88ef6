#pragma once

#include "tilework/ops/operands.hpp"

// What the transformer ops share: checks of their operands, and page tables.

namespace tilework {

/// On a device, tiled, of floats and of rank 4.
void require_tiled_4d(std::string_view op, std::string_view name, const Tensor& tensor);

/// On a device, row-major, and of at least `count` integers.
void require_indices(std::string_view op, std::string_view name, const Tensor& tensor, uint64_t count);

/// [users, blocks], or that repeated on each core of a sharded table.
void require_page_table(std::string_view op, const Tensor& table, uint32_t users);

/// How many of a page table's columns are in use: all, or those of a ring of `modulo` positions.
uint32_t blocks_in_use(std::string_view op, const Tensor& table, uint32_t block_size, std::optional<uint32_t> modulo);

/// The block that a page table's entry names. Throws unless the cache has it.
uint32_t block_named(std::string_view op, double entry, const Pages& cache);

/// As `Pages::read`, with zeros for whatever lies outside the matrix.
void read_or_zero(const Pages& pages, const Block& block, Lane* lanes, size_t stride);

}  // namespace tilework
