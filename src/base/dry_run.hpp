#pragma once

#include <filesystem>

// Under `tilework run --dry`, devices plan, allocate and refuse, and compute nothing.

#pragma GCC visibility push(default)

namespace tilework {

inline constexpr const char* kDryRunVariable = "TILEWORK_DRY_RUN";

bool is_dry_run();

/// True in a dry run, whose zeros must not take the place of real values in a file. It says so the first time.
bool skips_saving(const std::filesystem::path& file);

}  // namespace tilework

#pragma GCC visibility pop
