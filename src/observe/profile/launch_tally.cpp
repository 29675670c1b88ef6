#include "tilework/observe/profile/launch_tally.hpp"

#include <algorithm>
#include <map>

#include "tilework/base/process.hpp"
#include "tilework/observe/profile/recorder.hpp"
#include "tilework/tensix/listener.hpp"
#include "tilework/tensix/processor.hpp"

namespace tilework::profile {
namespace {

constexpr uint32_t kProcessorsInCore = 3;

bool take_one(std::atomic<int64_t>& left) {
    return left.load(std::memory_order_relaxed) > 0 && left.fetch_sub(1, std::memory_order_relaxed) > 0;
}

/// Many processors share a worker, so each has a clock of its own that stands still while it waits.
class ProcessorTally final : public ProcessorMeter {
public:
    ProcessorTally(Recorder& recorder, uint32_t core, uint32_t kernel)
        : recorder_(recorder), core_(core), kernel_(kernel) {}

    void resumes() override {
        resumed_ = now();
        began_ = began_ != 0 ? began_ : resumed_;
    }

    void pauses() override {
        paused_ = now();
        running_ += paused_ - resumed_;
    }

    void enters_zone(const ZoneSite& site) override {
        auto zone = std::ranges::find_if(zones_, [&](const Zone& known) {
            return known.line == site.line && known.name == site.name && known.file == site.file;
        });
        if (zone == zones_.end()) {
            zone = zones_.insert(zone, {std::string(site.name), std::string(site.file), site.line});
        }
        // Taken on entry, so that a zone is never dropped from around those inside it.
        const bool is_kept = take_one(recorder_.zone_spans_left);
        const Time time = now();
        open_.push_back({static_cast<Id>(zone - zones_.begin()), is_kept, time, running_ + (time - resumed_)});
    }

    void leaves_zone() override {
        const Time time = now();
        close_zone(time, running_ + (time - resumed_));
    }

    void add_to(record::Ran& ran) {
        if (began_ == 0) {
            return;
        }
        while (!open_.empty()) {
            close_zone(paused_, running_);
        }
        if (ran.cores.empty() || ran.cores.back().core != core_) {
            ran.cores.push_back({core_, 0, {}});
        }
        record::CoreWork& core = ran.cores.back();
        core.running += running_;
        std::ranges::transform(core.counts, counts, core.counts.begin(), std::plus());
        ran.kernels[kernel_] += running_;

        if (take_one(recorder_.kernel_spans_left)) {
            ran.spans.push_back({kNone, core_, kernel_, began_, paused_ - began_, running_});
        } else {
            ++dropped_;
        }
        ran.spans_dropped += dropped_;
        const std::vector<Id> ids = add_totals(ran.zones);
        for (record::Span span : spans_) {
            span.zone = ids[span.zone];
            ran.spans.push_back(span);
        }
    }

private:
    struct Zone {
        std::string name;
        std::string file;
        uint32_t line;
        uint64_t count = 0;
        Time running = 0;
    };
    struct OpenZone {
        Id zone;
        bool is_kept;
        Time begin;
        Time running;
    };

    void close_zone(Time time, Time running) {
        const OpenZone open = open_.back();
        open_.pop_back();
        ++zones_[open.zone].count;
        zones_[open.zone].running += running - open.running;
        if (open.is_kept) {
            spans_.push_back({open.zone, core_, kernel_, open.begin, time - open.begin, running - open.running});
        } else {
            ++dropped_;
        }
    }

    /// Gives each of this processor's zones its Id in the process.
    std::vector<Id> add_totals(std::vector<record::ZoneTotal>& totals) {
        std::vector<Id> ids;
        for (const Zone& zone : zones_) {
            const Id site = recorder_.intern(record::Site{zone.file, zone.line, {}});
            const Id id = ids.emplace_back(recorder_.intern(record::Zone{zone.name, site}));
            auto total = std::ranges::find_if(
                totals, [&](const record::ZoneTotal& one) { return one.zone == id && one.kernel == kernel_; });
            if (total == totals.end()) {
                total = totals.insert(total, {id, kernel_, 0, 0});
            }
            total->count += zone.count;
            total->running += zone.running;
        }
        return ids;
    }

    Recorder& recorder_;
    uint32_t core_;
    uint32_t kernel_;
    Time began_ = 0;
    Time resumed_ = 0;
    Time paused_ = 0;
    Time running_ = 0;
    std::vector<Zone> zones_;
    std::vector<OpenZone> open_;
    std::vector<record::Span> spans_;  // their zones are places in `zones_`
    uint64_t dropped_ = 0;
};

class LaunchTally final : public LaunchMeter {
public:
    LaunchTally(Id launch, const LaunchPlan& plan)
        : ran_{launch, plan.chip, false, {}, std::vector<Time>(plan.program.kernels.size()), {}, {}, 0},
          processors_(size_t{plan.device.chip_spec().cores()} * kProcessorsInCore) {}

    ~LaunchTally() override {
        if (generation_ != process_generation()) {
            return;
        }
        for (const auto& processor : processors_) {
            if (processor) {
                processor->add_to(ran_);
            }
        }
        recorder_.add(ran_);
    }

    ProcessorMeter& meter_of(const Processor& processor, size_t kernel) override {
        return *(processors_[processor.id()] = std::make_unique<ProcessorTally>(
                     recorder_, processor.id() / kProcessorsInCore, static_cast<uint32_t>(kernel)));
    }

    void resumes() override { resumed_ = now(); }

    void stops(bool moved, bool finished) override {
        if (has_stopped_ && moved) {
            recorder_.add(record::Resumed{ran_.launch, resumed_, now()});
        }
        has_stopped_ = true;
        ran_.finished = finished;
    }

private:
    Recorder& recorder_ = Recorder::get();
    uint64_t generation_ = process_generation();
    record::Ran ran_;
    std::vector<std::unique_ptr<ProcessorTally>> processors_;  // by their ids
    Time resumed_ = 0;
    bool has_stopped_ = false;
};

}  // namespace

std::unique_ptr<LaunchMeter> tally_launch(Id launch, const LaunchPlan& plan) {
    return std::make_unique<LaunchTally>(launch, plan);
}

}  // namespace tilework::profile
