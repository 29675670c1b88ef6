#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string_view>

// What measures users' kernels. Unlike a LaunchListener it changes nothing about a launch, which runs on all workers.

#pragma GCC visibility push(default)

namespace tilework {

class Processor;
struct LaunchPlan;

enum class Counter : uint8_t {
    MatrixTiles,  // products, element-wise results and reductions of the matrix engine
    VectorRows,   // of 32 lanes
    PackedTiles,
    BytesRead,
    BytesWritten,  // a multicast counts once
    WaitsForPages,
    WaitsForRoom,
    WaitsForSignals,
};
inline constexpr size_t kCounters = 8;
using WorkCounts = std::array<uint64_t, kCounters>;

struct ZoneSite {
    std::string_view name;
    std::string_view file;
    uint32_t line;
};

/// Observes one processor, on whichever thread is running it.
class ProcessorMeter {
public:
    virtual ~ProcessorMeter() = default;

    virtual void resumes() = 0;
    virtual void pauses() = 0;
    virtual void enters_zone(const ZoneSite& site) = 0;
    virtual void leaves_zone() = 0;

    WorkCounts counts{};
};

/// Observes one launch on one chip. It is destroyed when that ends, however it does.
class LaunchMeter {
public:
    virtual ~LaunchMeter() = default;

    /// Several threads call this at once. The result lives as long as this does.
    virtual ProcessorMeter& meter_of(const Processor& processor, size_t kernel) = 0;
    /// A stalled launch resumes again later.
    virtual void resumes() = 0;
    virtual void stops(bool moved, bool finished) = 0;
};

/// A device's listener that also measures users' kernels.
class KernelMeter {
public:
    virtual ~KernelMeter() = default;
    virtual std::unique_ptr<LaunchMeter> meter_launch(const LaunchPlan& plan) = 0;
};

/// While this is on, kernels are compiled with their zones.
void set_kernels_metered(bool metered);
bool are_kernels_metered();

/// While this is on, an estimate is under way.
void set_estimating(bool estimating);

/// Whether the sanitizer, the profiler or an estimate will ask for lines of the host program.
bool are_host_sites_wanted();

}  // namespace tilework

#pragma GCC visibility pop
