#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tilework/tensor/tensor.hpp"
#include "tilework/train/core/scoped.hpp"

#pragma GCC visibility push(default)

namespace tt::tt_metal {
struct IGraphProcessor {
    /// With NO_DISPATCH, ops are planned and their results allocated, but nothing runs.
    enum class RunMode : uint8_t { NORMAL, NO_DISPATCH };
};
}  // namespace tt::tt_metal

namespace ttml::utils {

/// Bytes of one chip, counted from the start of a segment.
struct DRAMUsage {
    int64_t peak = 0;
    int64_t total_allocations = 0;
    int64_t total_deallocations = 0;
};

/// As upstream's, it counts an interleaved buffer whole, and of a sharded one a core's part.
struct L1UsagePerCore {
    size_t peak_cb = 0;
    size_t peak_l1 = 0;
    size_t peak_total = 0;
};

/// What the context's mesh allocates, in named segments.
namespace MemoryUsageTracker {  // NOLINT(readability-identifier-naming): upstream's name

using RunMode = tt::tt_metal::IGraphProcessor::RunMode;
inline constexpr const char* kDefaultTraceName = "END_TRACE";

/// The guard calls `clear`.
[[nodiscard]] ttnn::ScopeGuard begin_capture(RunMode mode = RunMode::NORMAL);
/// Ends a segment and begins the next.
void snapshot(const std::string& name);
void end_capture(const std::string& name = kDefaultTraceName);
/// Stops, and forgets the segments.
void clear();

std::vector<std::string> get_trace_names();
DRAMUsage get_dram_usage(const std::string& name = kDefaultTraceName);
L1UsagePerCore get_l1_usage(const std::string& name = kDefaultTraceName);
std::vector<std::pair<std::string, DRAMUsage>> get_dram_usage_all();
std::vector<std::pair<std::string, L1UsagePerCore>> get_l1_usage_all();
void print_memory_usage();

}  // namespace MemoryUsageTracker
}  // namespace ttml::utils

namespace tilework {

/// A capture may begin before the context opens its mesh.
void track_memory_of(const std::shared_ptr<MeshDevice>& mesh);

}  // namespace tilework

#pragma GCC visibility pop
