#include "tilework/observe/check/launch/deadlock.hpp"

#include <ranges>
#include <set>

#include "tilework/tensix/core.hpp"

namespace tilework::check {
namespace {

constexpr size_t kMostWaitsNoted = 8;

/// How sure it is that a chain's last wait is the cause, least first.
enum class Ending : uint8_t { Unknown, Cycle, Abandoned, Erased, Impossible };

struct Wait {
    const Processor* processor = nullptr;
    const Actor* supplier = nullptr;
    const void* suppliers_last = nullptr;  // push, pop or signal
    Ending ending = Ending::Unknown;       // if the chain ends here
    std::optional<SemaphoreCheck::Loss> loss{};
};

Wait wait_of(const Processor& processor, const Actors& actors, ChipCheck& chip) {
    const Actor& actor = *actors[processor.id_in_launch()];
    const Awaited& awaited = processor.awaited();
    Wait wait{&processor};
    if (awaited.kind == Awaited::Kind::Word) {
        wait.loss = chip.semaphores.loss_of({false, actor.core, awaited.which},
                                            actor.access(Access::By::Load, actor.own_thread(), processor.call_site()),
                                            awaited.is_exact ? std::optional(awaited.amount) : std::nullopt);
        if (wait.loss) {
            wait.ending = Ending::Erased;
        } else if (const std::optional<Access> last = chip.signals.signaller(actor, awaited.which)) {
            wait.supplier = actors[last->actor].get();
            wait.suppliers_last = last->site;
        }
        return wait;
    }
    if (awaited.kind != Awaited::Kind::Other) {
        const CircularBufferState& cb = processor.core().cbs()[awaited.which];
        if (awaited.amount > cb.pages) {
            wait.ending = Ending::Impossible;
            return wait;
        }
        const bool wants_pages = awaited.kind == Awaited::Kind::Pages;
        wait.suppliers_last = chip.cbs.party(actor.core, awaited.which, wants_pages).site;
        if (const Processor* other = wants_pages ? cb.producer : cb.consumer) {
            wait.supplier = actors[other->id_in_launch()].get();
            return wait;
        }
    }
    // It can only be a kernel of this core, and one that still waits has not got that far.
    wait.ending = awaited.kind != Awaited::Kind::Other ? Ending::Abandoned : Ending::Unknown;
    for (const auto& other : processor.core().processors()) {
        if (other.get() != &processor && !other->finished() &&
            (wait.supplier == nullptr || other->kernel().source.kind == ProcessorKind::Compute)) {
            wait.supplier = actors[other->id_in_launch()].get();
        }
    }
    return wait;
}

struct Chain {
    std::vector<uint16_t> ids;
    Ending ending = Ending::Unknown;
};

Chain chain_from(uint16_t first, const std::map<uint16_t, Wait>& waits) {
    Chain chain{{first}};
    for (;;) {
        const Wait& wait = waits.at(chain.ids.back());
        if (wait.supplier == nullptr || !waits.contains(wait.supplier->id)) {
            chain.ending = wait.supplier == nullptr ? wait.ending : Ending::Abandoned;
            return chain;
        }
        if (std::ranges::find(chain.ids, wait.supplier->id) != chain.ids.end()) {
            chain.ending = Ending::Cycle;
            return chain;
        }
        chain.ids.push_back(wait.supplier->id);
    }
}

std::string_view fix_for(Ending ending) {
    switch (ending) {
        case Ending::Impossible: return "make the circular buffer larger, or work in smaller steps";
        case Ending::Abandoned: return "make the two kernels' counts agree: one takes more than the other gives";
        case Ending::Erased: return "have the word keep its value until the wait has seen it";
        case Ending::Cycle:
            return "pop before reserving again, or make the circular buffer large enough for all that is held at once";
        default:
            return "check who should signal it, at which coordinates and address, and the value that is waited for";
    }
}

std::vector<Note> notes_on_loss(const SemaphoreCheck::Loss& loss, const Actors& actors) {
    const Actor& changer = *actors[loss.change.access.actor];
    std::vector<Note> notes{{fmt::format("{} changed it from {} to {} here, which erased the wake-up",
                                         changer.describe(), loss.change.before, loss.change.after),
                             place_of(changer.at(loss.change.access.site))}};
    if (loss.signal.time != 0) {
        const Actor& signaller = *actors[loss.signal.actor];
        notes.push_back(
            {fmt::format("{} had signalled it here", signaller.describe()), place_of(signaller.at(loss.signal.site))});
    }
    return notes;
}

}  // namespace

void report_deadlock(std::span<const Processor* const> processors, const Actors& actors,
                     FunctionRef<ChipCheck&(const Processor&)> chip_of, Reporter& reporter) {
    std::map<uint16_t, Wait> waits;
    for (const Processor* processor : processors) {
        if (processor->awaited().kind == Awaited::Kind::Acknowledgements) {
            return;  // the multicast has been reported
        }
        if (!processor->finished()) {
            waits[processor->id_in_launch()] = wait_of(*processor, actors, chip_of(*processor));
        }
    }
    Chain best;
    for (const auto& [id, wait] : waits) {
        if (Chain chain = chain_from(id, waits);
            std::pair(chain.ending, chain.ids.size()) > std::pair(best.ending, best.ids.size())) {
            best = std::move(chain);
        }
    }
    const Wait& cause = waits.at(best.ids.back());
    const auto describe = [&](Finding& finding) {
        finding.message = "it waits for " + cause.processor->waiting_for();
        finding.fix = fix_for(best.ending);
        if (cause.loss) {
            finding.related = notes_on_loss(*cause.loss, actors);
        }
        if (cause.suppliers_last != nullptr) {
            finding.related.push_back(
                {fmt::format("{} last did its part here, and {}", cause.supplier->describe(),
                             waits.contains(cause.supplier->id) ? "now waits too" : "has finished"),
                 place_of(cause.supplier->at(cause.suppliers_last))});
        }
        std::set<const void*> noted{cause.processor->call_site()};
        const auto note = [&](uint16_t id, std::string_view opening) {
            const Processor& waiter = *waits.at(id).processor;
            if (noted.size() <= kMostWaitsNoted && noted.insert(waiter.call_site()).second) {
                finding.related.push_back(
                    {fmt::format("{} {} waits here for {}", opening, actors[id]->describe(), waiter.waiting_for()),
                     place_of(actors[id]->at(waiter.call_site()))});
            }
        };
        for (const uint16_t id : std::views::reverse(best.ids)) {
            note(id, "so");
        }
        for (const auto& [id, wait] : waits) {
            note(id, "and");
        }
    };
    reporter.report(Kind::Deadlock, *actors[best.ids.back()], cause.processor->call_site(), describe);
    for (const auto& [id, wait] : waits) {
        if (wait.processor->call_site() == cause.processor->call_site()) {
            reporter.report(Kind::Deadlock, *actors[id], wait.processor->call_site(), describe);
        }
    }
}

}  // namespace tilework::check
