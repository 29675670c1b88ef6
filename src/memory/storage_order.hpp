#pragma once

#include <span>

#include "tilework/base/function_ref.hpp"
#include "tilework/memory/pages.hpp"

// Element-wise work on tensors whose values lie alike. Each bank is then one run of values, and no page is looked up.
// As on a card, padding is worked on too.

namespace tilework {

/// Whether the functions below take these tensors, and gain by it.
bool lie_alike(std::span<const Pages> inputs, const Pages& out);

/// The lanes between one operand's values and the next's.
inline constexpr size_t kRunLanes = 512;

/// Calls `map` on runs of each operand's values, and writes the first's lanes to `out`. It leaves the lanes of a null
/// operand to `map`. The count is whole lane groups.
void map_in_storage_order(std::span<const Pages* const> operands, const Pages& out,
                          FunctionRef<void(Lane* lanes, size_t count)> map);

/// Calls `visit` on runs of stored values, of two operands or of one and a null, and of the result. Does nothing and
/// gives false unless all have `format`, lie alike, and have runs of a multiple of 32.
using VisitRuns = FunctionRef<void(const std::byte* a, const std::byte* b, std::byte* out, size_t count)>;
bool visit_in_storage_order(std::span<const Pages> inputs, const Pages& out, DataFormat format, VisitRuns visit);

/// Of one format.
void copy_in_storage_order(const Pages& from, const Pages& to);

void fill_in_storage_order(const Pages& out, Lane value);

}  // namespace tilework
