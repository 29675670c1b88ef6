#pragma once

#include <string>
#include <string_view>

namespace tilework {

/// For each name in a compiler's errors that upstream has and api/kernel/missing.txt lists, a line that says why we
/// lack it.
std::string reasons_for_missing_names(std::string_view compiler_output);

}  // namespace tilework
