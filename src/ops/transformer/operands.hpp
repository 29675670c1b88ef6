#pragma once

#include "tilework/ops/operands.hpp"

// What the transformer ops share: checks without which a call has no meaning, and page tables.

#pragma GCC visibility push(default)

namespace tilework {

using QueryKeyValueTensors = std::tuple<Tensor, Tensor, Tensor>;

void require_floats_of_rank(std::string_view name, const Tensor& tensor, size_t rank);

/// At least `count` of them.
void require_integers(std::string_view name, const Tensor& tensor, uint64_t count);

/// [users, blocks], or that repeated on each core of a sharded table.
void require_page_table(const Tensor& table, uint32_t users);

/// How many of a page table's columns are in use: all, or those of a ring of `modulo` positions.
uint32_t blocks_in_use(const Tensor& table, uint32_t block_size, std::optional<uint32_t> modulo);

/// The block that a page table's entry names. Throws unless the cache has it.
uint32_t block_named(double entry, const Pages& cache);

/// The numbers of an operand, or none if it was left out.
std::vector<double> numbers_if_given(const Pages* pages);

/// As `Pages::read`, with zeros for whatever lies outside the matrix.
void read_or_zero(const Pages& pages, const Block& block, Lane* lanes, size_t stride);

}  // namespace tilework

#pragma GCC visibility pop
