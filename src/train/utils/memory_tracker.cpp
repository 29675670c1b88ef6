#include "tilework/train/utils/memory_tracker.hpp"

#include <mutex>

#include "tilework/device/mesh_state.hpp"
#include "tilework/op/op.hpp"
#include "tilework/train/autograd/auto_context.hpp"

namespace tilework {
namespace {

struct MemorySegment {
    std::string name;
    ttml::utils::DRAMUsage dram;
    ttml::utils::L1UsagePerCore l1;
};

class MemoryCounter final : public Listener {
public:
    explicit MemoryCounter(bool is_dry_run) : is_dry_run_(is_dry_run) {}

    bool skips_commands() const override { return is_dry_run_; }
    void buffer_allocated(const Buffer& buffer) override { count(buffer, 1); }
    void buffer_freed(const Buffer& buffer) override { count(buffer, -1); }

    void program_placed(const CardProgram& program, int /*device*/) override {
        const std::scoped_lock lock(mutex_);
        size_t circular = 0;
        for (const auto& buffer : program.buffers) {
            circular += buffer.bytes;
        }
        note_l1(circular);
    }

    MemorySegment take(const std::string& name) {
        const std::scoped_lock lock(mutex_);
        segment_.name = name;
        l1_bytes_ = 0;
        return std::exchange(segment_, {});
    }

private:
    void count(const Buffer& buffer, int64_t sign) {
        const std::scoped_lock lock(mutex_);
        const auto size = static_cast<int64_t>(buffer.size());
        if (buffer.buffer_type() == BufferType::DRAM) {
            ttml::utils::DRAMUsage& dram = segment_.dram;
            (sign > 0 ? dram.total_allocations : dram.total_deallocations) += size;
            dram.peak = std::max(dram.peak, dram.total_allocations - dram.total_deallocations);
        } else if (buffer.buffer_type() != BufferType::TRACE) {
            const bool is_sharded = !buffer.placement().shard_banks().empty();
            l1_bytes_ += sign * (is_sharded ? static_cast<int64_t>(buffer.aligned_size_per_bank()) : size);
            note_l1(0);
        }
    }

    void note_l1(size_t circular) {
        const auto held = static_cast<size_t>(std::max<int64_t>(l1_bytes_, 0));
        ttml::utils::L1UsagePerCore& l1 = segment_.l1;
        l1 = {std::max(l1.peak_cb, circular), std::max(l1.peak_l1, held), std::max(l1.peak_total, held + circular)};
    }

    bool is_dry_run_;
    std::mutex mutex_;
    MemorySegment segment_;
    int64_t l1_bytes_ = 0;
};

struct MemoryTracking {
    std::weak_ptr<MeshDevice> mesh;
    std::shared_ptr<MemoryCounter> counter;
    std::vector<MemorySegment> segments;

    void stop() {
        if (const auto open = mesh.lock(); counter != nullptr && open != nullptr && open->is_initialized()) {
            open->state().remove_listener(*counter);
        }
        counter.reset();
    }

    const MemorySegment& called(const std::string& name) const {
        const auto found = std::ranges::find(segments, name, &MemorySegment::name);
        TT_FATAL(found != segments.end(), "MemoryUsageTracker: no segment is called '{}'", name);
        return *found;
    }

    template <class Usage>
    std::vector<std::pair<std::string, Usage>> all(Usage MemorySegment::* part) const {
        std::vector<std::pair<std::string, Usage>> usages;
        usages.reserve(segments.size());
        for (const MemorySegment& segment : segments) {
            usages.emplace_back(segment.name, segment.*part);
        }
        return usages;
    }
};

MemoryTracking& memory_tracking() {
    static MemoryTracking tracking;
    return tracking;
}

}  // namespace

void track_memory_of(const std::shared_ptr<MeshDevice>& mesh) {
    if (memory_tracking().counter != nullptr) {
        memory_tracking().mesh = mesh;
        mesh->state().add_listener(memory_tracking().counter);
    }
}

}  // namespace tilework

namespace ttml::utils::MemoryUsageTracker {

using tilework::memory_tracking;
using tilework::MemorySegment;

ttnn::ScopeGuard begin_capture(RunMode mode) {
    TT_FATAL(memory_tracking().counter == nullptr, "MemoryUsageTracker: a capture has begun already");
    memory_tracking().counter = std::make_shared<tilework::MemoryCounter>(mode == RunMode::NO_DISPATCH);
    if (autograd::ctx().is_device_open()) {
        tilework::track_memory_of(autograd::ctx().get_device_ptr());
    }
    return ttnn::make_guard(clear);
}

void snapshot(const std::string& name) {
    TT_FATAL(memory_tracking().counter != nullptr, "MemoryUsageTracker: no capture has begun");
    std::erase_if(memory_tracking().segments, [&](const MemorySegment& segment) { return segment.name == name; });
    memory_tracking().segments.push_back(memory_tracking().counter->take(name));
}

void end_capture(const std::string& name) {
    if (memory_tracking().counter != nullptr) {
        snapshot(name);
        memory_tracking().stop();
    }
}

void clear() {
    memory_tracking().stop();
    memory_tracking().segments.clear();
}

std::vector<std::string> get_trace_names() {
    std::vector<std::string> names;
    std::ranges::transform(memory_tracking().segments, std::back_inserter(names), &MemorySegment::name);
    return names;
}

DRAMUsage get_dram_usage(const std::string& name) { return memory_tracking().called(name).dram; }

L1UsagePerCore get_l1_usage(const std::string& name) { return memory_tracking().called(name).l1; }

std::vector<std::pair<std::string, DRAMUsage>> get_dram_usage_all() {
    return memory_tracking().all(&MemorySegment::dram);
}

std::vector<std::pair<std::string, L1UsagePerCore>> get_l1_usage_all() {
    return memory_tracking().all(&MemorySegment::l1);
}

// Upstream's analyze_memory.py reads these labels.
void print_memory_usage() {
    const auto mb = [](auto bytes) { return static_cast<double>(bytes) / (1 << 20); };
    int64_t held = 0;
    int64_t peak = 0;
    fmt::print("=== Memory Usage Summary ===\n\n");
    for (const auto& [name, dram, l1] : memory_tracking().segments) {
        const int64_t change = dram.total_allocations - dram.total_deallocations;
        peak = std::max(peak, held + dram.peak);
        held += change;
        fmt::print("--- {} ---\n  DRAM: Segment Peak {:.2f} MB, Allocations {:.2f} MB, Deallocations {:.2f} MB, ", name,
                   mb(dram.peak), mb(dram.total_allocations), mb(dram.total_deallocations));
        fmt::print("Segment Change {:+.2f} MB\n  DRAM: Cumulative Peak {:.2f} MB, Cumulative Current {:.2f} MB\n",
                   mb(change), mb(peak), mb(held));
        fmt::print("  L1: Peak CB {:.2f} MB, Peak Buffer {:.2f} MB, Peak Total {:.2f} MB\n", mb(l1.peak_cb),
                   mb(l1.peak_l1), mb(l1.peak_total));
    }
    fmt::print("\n=== Final Totals ===\nOverall DRAM Peak: {:.2f} MB, Final DRAM Usage: {:.2f} MB\n\n", mb(peak),
               mb(held));
    std::fflush(stdout);
}

}  // namespace ttml::utils::MemoryUsageTracker
