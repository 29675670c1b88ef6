#pragma once

#include "tilework/triton/ir/operation.hpp"

namespace tilework::triton {

inline constexpr size_t kMaxTextBytes = size_t{1} << 30;

/// Drops a byte order mark, and makes each lone CR an LF, so that lines can be counted. `parse` does this itself.
void make_plain(Source& source);

/// Throws a `Diagnostic` for bytecode, for UTF-16 and UTF-32, and for more than `kMaxTextBytes`.
void refuse_unless_text(const Source& source);

}  // namespace tilework::triton
