// Small operands that an op reads whole.
#pragma once

#include "tilework/ops/common.hpp"

#pragma GCC visibility push(default)

namespace tilework {

/// Every value, in row-major order.
std::vector<double> read_numbers(const Pages& pages);

/// Fills a small result with `value(matrix, row, col)`, which any worker may call.
void write_numbers(const Pages& out, FunctionRef<double(uint64_t, uint32_t, uint32_t)> value);

/// The same from every value, in row-major order.
void write_numbers(const Pages& out, std::span<const double> values);

/// As `read_numbers`. Throws unless each is a position along that dimension of `indexed`.
std::vector<uint32_t> checked_indices(std::string_view op, const Pages& indices, const Shape& indexed, int dim);

}  // namespace tilework

#pragma GCC visibility pop
