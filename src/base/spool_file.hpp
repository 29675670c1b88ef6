#pragma once

#include <fmt/core.h>
#include <unistd.h>

#include <chrono>
#include <filesystem>

#include "tilework/base/launcher.hpp"
#include "tilework/base/settings.hpp"

namespace tilework {

/// A name for this process's records, in the folder that the `tilework` command reads. Names sort by MPI rank and then
/// by when they were asked for, so that two runs of a job list their processes alike, whichever rank starts first.
inline std::filesystem::path spool_file_in(const std::filesystem::path& folder) {
    return folder / fmt::format("{:0>7}-{:020}-{}", launched_rank(),
                                std::chrono::steady_clock::now().time_since_epoch().count(), getpid());
}

}  // namespace tilework
