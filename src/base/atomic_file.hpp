#pragma once

#include <filesystem>
#include <span>

#pragma GCC visibility push(default)

namespace tilework {

/// Writes the parts, one after another, beside `file` and then renames them to it. So a failure or a kill leaves what
/// was there. Links are followed, and the file keeps its owner and permissions. What is no regular file, such as a pipe
/// or a device, is written to and not replaced. Throws with the cause.
void replace_file(const std::filesystem::path& file, std::span<const std::span<const std::byte>> parts);

}  // namespace tilework

#pragma GCC visibility pop
