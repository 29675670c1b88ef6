#pragma once

#include <filesystem>

#include "tilework/device/mesh_device.hpp"
#include "tilework/observe/check/session.hpp"

#pragma GCC visibility push(default)

namespace tilework {

/// Gives a mesh that has just opened the sanitizer, if the settings or a `begin_checking` ask for it.
void check_if_asked(MeshDevice& mesh);

/// Checks every device, open or opened later, until the matching `end_checking`. Memory that was allocated before
/// counts as written. Pairs may nest. The arguments and results are those of the session's collections.
std::string begin_checking(const std::optional<std::filesystem::path>& suppressions);
check::Session::Collected end_checking(bool answers);

}  // namespace tilework

#pragma GCC visibility pop
