#pragma once

#include <span>

#include "tilework/base/function_ref.hpp"
#include "tilework/memory/pages.hpp"

// Copies in which each row of the result is a stretch of some row of the source. Where the two have one format, and
// the stretches start at the edges of faces, the stored bytes move as they are.

namespace tilework {

/// A place in the source. Its row counts from the top of the first matrix, as `Pages::first_row` does.
struct RowStart {
    uint64_t row;
    uint32_t col;
};

/// Fills a block that `Pages::write` takes from a block of the source, of every `row_step`th row.
void copy_block(const Pages& from, const Block& source, const Pages& to, const Block& block, uint32_t row_step = 1);

/// Fills all of `to` on the workers, in blocks that do not cross a multiple of `width` columns. `find` sets the starts.
void copy_rows(const Pages& from, const Pages& to, uint32_t width,
               FunctionRef<void(const Block& block, std::span<RowStart> starts)> find);

}  // namespace tilework
