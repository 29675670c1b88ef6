// A built-in program reads, computes and writes. Those overlap, but for a first read and a last write.

#include <cmath>

#include "tilework/base/math.hpp"
#include "tilework/base/text.hpp"
#include "tilework/card/noc_map.hpp"
#include "tilework/card/rates.hpp"
#include "tilework/observe/estimate/program_time.hpp"
#include "tilework/op/plan.hpp"
#include "tilework/tile/card_math.hpp"

namespace tilework::estimate {
namespace {

struct Stage {
    double cycles = 0;
    Bound bound = Bound::Fixed;
};

Stage slower(const Stage& one, const Stage& other) { return other.cycles > one.cycles ? other : one; }

Stage overlapped(const Stage& one, const Stage& other, uint64_t steps) {
    Stage both = slower(one, other);
    both.cycles += std::min(one.cycles, other.cycles) / static_cast<double>(std::max<uint64_t>(steps, 1));
    return both;
}

class WorkTimer {
public:
    WorkTimer(const CardProgram& program, const ChipSpec& chip, const CardRates& rates)
        : work_(program.work), cores_(std::max(program.cores.num_cores(), 1U)), chip_(chip), rates_(rates) {}

    Stage whole() const {
        const Stage computing = maths();
        Stage busy = overlapped(moving(false), computing, steps(false));
        busy = overlapped(busy, moving(true), steps(true));
        busy = slower(busy, {in_dram(false) + in_dram(true), Bound::Dram});
        busy = slower(busy, {real(work_.fabric_bytes) / rates_.ethernet, Bound::Fabric});

        const Stage hops{work_.fabric_hops * rates_.ethernet_hop, Bound::Fabric};
        const Stage fixed{rates_.launch * (computing.cycles > 0 ? 2 : 1) + real(work_.filled_tiles) * rates_.tile_fill};
        return {busy.cycles + hops.cycles + fixed.cycles, slower(slower(fixed, hops), busy).bound};
    }

private:
    static double real(uint64_t count) { return static_cast<double>(count); }

    Stage maths() const {
        const uint64_t unpacked =
            work_.unpacked_bytes != 0 ? work_.unpacked_bytes : work_.matrix_tiles * tile_bytes(DataType::BFLOAT16);
        const double products =
            std::max({real(work_.matrix_tiles) * phases_of(work_.fidelity) * rates_.phase,
                      real(unpacked) / rates_.unpacking, real(work_.packed_sums_bytes) / rates_.packing});
        // The packer empties one half of DST while the SFPU works on the other.
        const double passes =
            std::max(real(work_.packed_bytes) / rates_.packing, real(work_.vector_tiles) * rates_.vector_pass);
        return {products + passes + real(work_.stalls) * rates_.stall, Bound::Maths};
    }

    uint64_t transfers_of_a_core(const Stream& stream) const {
        return div_up(stream.transfers, uint64_t{stream.cores != 0 ? stream.cores : cores_});
    }

    uint64_t barriers_of_a_core(const Stream& stream) const {
        const uint64_t transfers = transfers_of_a_core(stream);
        return transfers == 0 ? 0 : div_up(transfers, std::clamp<uint64_t>(stream.batch, 1, transfers));
    }

    uint64_t steps(bool writes) const {
        uint64_t most = 1;
        for (const Stream& stream : work_.streams) {
            most = stream.writes == writes ? std::max(most, barriers_of_a_core(stream)) : most;
        }
        const uint64_t given = writes ? work_.write_steps : work_.read_steps;
        return given != 0 ? given : most;
    }

    /// On the busiest core, if no other were in its way.
    Stage on_a_core(const Stream& stream) const {
        const double transfers = real(transfers_of_a_core(stream));
        const double barriers = real(barriers_of_a_core(stream));
        const double size = real(stream.bytes) / real(stream.transfers);
        const bool is_own = stream.memory == Stream::Memory::OwnL1;
        const bool is_dram = stream.memory == Stream::Memory::Dram;
        const double issue = stream.is_indexed ? CardRates::kIndexedIssue : is_own ? rates_.issue : rates_.page_issue;
        const double rate = stream.is_from_nearest_bank ? rates_.bank : rates_.link;
        // A route's two ways go once round each of the torus's axes.
        const CoreCoord torus = noc_grid_size(chip_);
        const double around = rates_.round_trip + real(torus.x + torus.y) * rates_.hop;
        const double latency = is_own || stream.is_from_nearest_bank ? rates_.round_trip
                               : is_dram && !stream.writes           ? around + rates_.dram_access + size / rates_.bank
                                                                     : around;
        const double fetching = transfers * std::max(issue, size / rate) + barriers * latency;
        // Receivers report that they are ready, and the multicast reserves its path. Both are round trips.
        const double sending =
            stream.is_multicast ? transfers * size / (kMulticastShare * rates_.link) + barriers * 2 * around : 0;
        const double relaying = stream.relays * transfers / barriers * size / rates_.link;
        return {fetching + sending + relaying, is_dram && fetching > sending ? Bound::Dram : Bound::Noc};
    }

    double in_dram(bool writes) const {
        double cycles = 0;
        for (const Stream& stream : work_.streams) {
            if (stream.memory == Stream::Memory::Dram && stream.writes == writes) {
                const double spread = writes ? rates_.interleaved_writes : rates_.interleaved_reads;
                const double banks =
                    rates_.bank * std::min(stream.banks != 0 ? stream.banks : UINT32_MAX, chip_.dram_banks);
                cycles +=
                    real(stream.bytes) /
                    (stream.is_from_nearest_bank ? banks : std::min(banks, spread / (stream.is_crosswise ? 2 : 1)));
            }
        }
        return cycles;
    }

    Stage moving(bool writes) const {
        Stage stage{in_dram(writes), Bound::Dram};
        double between_cores = 0;
        for (const Stream& stream : work_.streams) {
            if (stream.writes == writes && stream.transfers != 0) {
                stage = slower(stage, on_a_core(stream));
                between_cores += stream.memory == Stream::Memory::L1 && !stream.is_multicast ? real(stream.bytes) : 0;
            }
        }
        // As many links cross the middle of the cores as there are cores along a side.
        return slower(stage, {between_cores / (rates_.link * std::sqrt(real(cores_))), Bound::Noc});
    }

    /// Of a link's rate, as upstream's NoC table has it for bursts that are not linked.
    static constexpr double kMulticastShare = 0.75;

    const Work& work_;
    uint32_t cores_;
    const ChipSpec& chip_;
    const CardRates& rates_;
};

std::vector<TensorSummary> summaries_of(const std::vector<TensorSpec>& specs) {
    std::vector<TensorSummary> summaries;
    for (const TensorSpec& spec : specs) {
        const MemoryConfig& memory = spec.memory_config();
        summaries.push_back({{spec.logical_shape().begin(), spec.logical_shape().end()},
                             {spec.padded_shape().begin(), spec.padded_shape().end()},
                             without_scope(describe(spec.data_type())),
                             without_scope(describe(spec.layout())),
                             fmt::format("{}_{}", without_scope(describe(memory.buffer_type())),
                                         without_scope(describe(memory.memory_layout())))});
    }
    return summaries;
}

ProgramTime planned_time(const CardProgram& program, const ChipSpec& chip) {
    const Work& work = program.work;
    ProgramTime time{.name = program.name,
                     .cores = program.cores.num_cores(),
                     .flops = work.matrix_tiles * program.cores.num_cores() * kFlopsOfAProduct,
                     .dram_bytes = work.bytes_in(Stream::Memory::Dram),
                     .phases = work.matrix_tiles != 0 ? phases_of(work.fidelity) : uint8_t{0},
                     .attributes = program.attributes,
                     .inputs = summaries_of(program.inputs),
                     .outputs = summaries_of(program.outputs)};
    if (const CardRates* rates = rates_of(chip.arch)) {
        const Stage whole = WorkTimer(program, chip, *rates).whole();
        time.ns = std::llround(whole.cycles / rates->cycles_per_ns);
        time.bound = whole.bound;
        time.is_modelled = program.knows_its_work;
        time.advice = advice_for(time, chip);
    }
    return time;
}

}  // namespace

Programs planned_times(const OpPlan& plan, const ChipSpec& chip) {
    Programs times;
    for (const CardProgram& program : plan.programs) {
        if (program.runs_on_card) {
            times.push_back(planned_time(program, chip));
        }
    }
    if (plan.programs.empty()) {
        times.push_back({plan.name});
    }
    return times;
}

}  // namespace tilework::estimate
