#pragma once

#include "tilework/observe/profile/report/run.hpp"

namespace tilework::profile {

/// index.html
std::string page_of(const Run& run);

/// trace.json, in the Trace Event Format.
std::string trace_of(const Run& run);

/// db.sqlite and config.json, for ttnn-visualizer.
std::string database_of(const Run& run);
std::string visualizer_config_of(const Run& run);
/// How that begins, by which a folder is known to hold a profile.
inline constexpr std::string_view kConfigOpening = R"({"report_name": )";
/// The database holds the first launches, up to this many.
inline constexpr size_t kMostLaunchesInDatabase = 100'000;

}  // namespace tilework::profile
