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

/// Estimated times for tt-perf-report and ttnn-visualizer, for as many launches. The second file has only a heading.
std::string perf_csv_of(const Run& run);
std::string device_log_of(const Run& run);

/// What a later profile is compared with.
inline constexpr const char* kEstimateFile = "estimate.json";
std::string estimate_file_of(const Run& run);
TotalsByName read_estimate_file(const std::filesystem::path& file);

/// For the terminal.
std::string dry_run_summary_of(const Run& run);
std::string comparison_of(const Run& run, const TotalsByName& before);

}  // namespace tilework::profile
