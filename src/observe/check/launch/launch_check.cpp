#include "tilework/observe/check/launch/launch_check.hpp"

#include "tilework/observe/check/checker.hpp"
#include "tilework/observe/check/launch/deadlock.hpp"
#include "tilework/observe/check/launch/toolchain_rules.hpp"
#include "tilework/observe/check/session.hpp"

namespace tilework::check {

LaunchCheck::LaunchCheck(Checker& checker, std::span<const LaunchPlan> plans, std::shared_ptr<const MemoryMap> map)
    : checker_(checker),
      map_(std::move(map)),
      was_kept_(checker.has_waited()),
      spans_chips_(plans.size() > 1),
      command_(checker.blank_use()),
      actors_(plans.size() * checker.device().chip_spec().cores() * 3),
      chips_(checker.device().num_devices()) {
    const ChipSpec& spec = checker.device().chip_spec();
    for (uint32_t slot = 0; slot < plans.size(); ++slot) {
        const ProgramSpec& program = plans[slot].program;
        add_chip(plans[slot]).started = component(slot * spec.cores(), kLastSlot);
        check_toolchain_rules(program, spec);
    }
}

ChipCheck& LaunchCheck::add_chip(const LaunchPlan& plan) {
    chips_[plan.chip] = std::make_unique<ChipCheck>(plan, checker_.buffers(), actors_, observed_, reporter_);
    chips_[plan.chip]->memory.use_map(*map_);
    return *chips_[plan.chip];
}

uint64_t LaunchCheck::schedule_seed() const { return Session::get().seed(); }

void LaunchCheck::resumes() {
    if (!std::exchange(has_run_, true) || was_kept_) {
        return;
    }
    map_ = checker_.buffers().map();
    for (const auto& chip : chips_) {
        if (chip != nullptr) {
            chip->memory.use_map(*map_);
        }
    }
}

void LaunchCheck::stops(bool finished) {
    if (finished) {
        for (const auto& actor : actors_) {
            if (actor != nullptr) {
                chips_[actor->chip_index]->transfers.finish(*actor);
            }
        }
        rules_.finish();
        packets_.finish();
    }
    for (const auto& chip : chips_) {
        if (chip != nullptr) {
            chip->memory.forget_explained();
            tell_of_buffers(*chip, finished);
        }
    }
    reporter_.flush();
}

void LaunchCheck::tell_of_buffers(const ChipCheck& chip, bool finished) {
    for (const bool written : {false, true}) {
        chip.memory.for_each_buffer([&](const Area& area) {
            if (written ? area.is_written : area.is_read_first) {
                checker_.note_use(area.region, written);
            }
        });
    }
    if (!finished) {
        return;
    }
    chip.memory.for_each_buffer([&](const Area& area) {
        if (area.shadow.has_flags()) {
            checker_.queues().synchronises(command_.ticket);
        }
    });
    const bool has_two_queues = checker_.device().state().options().num_command_queues > 1;
    chip.memory.for_each_buffer([&](const Area& area) {
        for (const bool written : {false, true}) {
            if (!area.shadow.has_flags() && (written ? area.is_written : area.is_read_first)) {
                QueuedUse use = command_.of(*area.region, {chip.memory.chip()}, written);
                use.granules = has_two_queues ? area.shadow.touched(written) : std::vector<bool>();
                checker_.add_use(std::move(use), area.region.get());
            }
        }
    });
}

void LaunchCheck::deadlocks(std::span<const Processor* const> processors) {
    report_deadlock(
        processors, actors_, [this](const Processor& processor) -> ChipCheck& { return chip_of(processor); },
        reporter_);
    reporter_.flush();
}

void LaunchCheck::starts(Processor& processor, const std::shared_ptr<const KernelImage>& image) {
    const KernelSpec& kernel = processor.kernel();
    const Chip& chip = processor.core().chip();
    const CoreCoord& logical = processor.core().logical();
    const uint16_t id = processor.id_in_launch();
    const uint32_t node = id / 3;
    actors_[id] = std::make_unique<Actor>(Actor{id, chip.id(), chip.index(), chip.l1_bank(logical), node, logical,
                                                kernel.source.kind, image, 0, Clock(node), Clock(node), Clock(node)});
    Actor& actor = *actors_[id];
    actor.tick();
    if (spans_chips_) {
        actor.names_its_chip = true;
        actor.clock.advance({chip_of(processor).started, 1});
    }
    if (was_kept_) {
        return;
    }
    const auto own = kernel.runtime_args.find(logical);
    for (const RegionPointer& freed : checker_.buffers().freed_since(kernel.arguments_set_at)) {
        const auto names_it = [&](const std::vector<uint32_t>& words) {
            return std::ranges::count(words, freed->address) != 0;
        };
        if (names_it(kernel.common_runtime_args) || (own != kernel.runtime_args.end() && names_it(own->second))) {
            actor.stale.push_back(freed);
        }
    }
}

void LaunchCheck::pauses(Processor& processor) {
    chip_of(processor).pointers.close_runs();
    reporter_.flush_if_late();
}

void LaunchCheck::steps_cb(Processor& processor, CbStep step, uint32_t cb, uint32_t pages) {
    chip_of(processor).cbs.step(actor_of(processor), processor, step, cb, pages);
}

void LaunchCheck::generates(Processor& processor, const GeneratedPage& page) {
    chip_of(processor).transfers.generated(*actors_[processor.id_in_launch()], page);
}

void LaunchCheck::transfers(Processor& processor, const Transfer& transfer) {
    Actor& actor = actor_of(processor);
    rules_.check(actor, processor.call_site(), transfer, processor.core().chip());
    chip_of(processor).transfers.start(actor, processor.call_site(), transfer);
}

void LaunchCheck::passes_barrier(Processor& processor, TwBarrier barrier, uint32_t route) {
    chip_of(processor).transfers.barrier(actor_of(processor), barrier, route);
}

void LaunchCheck::watches_word(Processor& processor, uint64_t address, uint32_t value, bool at_least) {
    chip_of(processor).pointers.poll(actor_of(processor), processor.call_site(), address, value, at_least);
}

void LaunchCheck::passes_mail(Processor& processor, bool sends) {
    Actor& actor = actor_of(processor);
    Clock& mail = mail_.try_emplace(actor.node, actor.node).first->second;
    if (sends) {
        mail.join(actor.knowledge());
        actor.tick();
    } else {
        actor.learn(mail);
    }
}

void LaunchCheck::steps_channel(Processor& processor, uint32_t channel, TwChannelStep step) {
    packets_.step(actor_of(processor), processor.call_site(), channel, step);
}

void LaunchCheck::sends_to_router(Processor& processor, uint32_t from, uint32_t bytes, NocRoute route) {
    chip_of(processor).transfers.send_to_router(actor_of(processor), processor.call_site(), from, bytes, route);
}

void LaunchCheck::fills_slot(Processor& processor, uint32_t channel) {
    packets_.fills_slot(actor_of(processor), processor.call_site(), channel);
}

void LaunchCheck::delivers(Processor& processor, const Delivery& delivery) {
    if (delivery.mesh != &checker_.device()) {
        SharedChips::count_as_written(delivery);
        return;
    }
    if (chips_[delivery.chip] == nullptr) {
        add_chip({checker_.device(), delivery.chip, ProgramSpec(), {}});
    }
    packets_.deliver(actor_of(processor), processor.call_site(), delivery, chip_of(processor), *chips_[delivery.chip]);
}

Origin LaunchCheck::accesses(Processor& processor, const PointerAccess& access) {
    return chip_of(processor).pointers.access(*actors_[processor.id_in_launch()], processor.call_site(), access);
}

bool LaunchCheck::walks(Processor& processor, const PointerAccess& access) {
    return chip_of(processor).pointers.walk(actor_of(processor), processor.call_site(), access);
}

void LaunchCheck::copies(Processor& processor, uint64_t to, uint64_t from, uint64_t bytes) {
    chip_of(processor).pointers.copy(actor_of(processor), processor.call_site(), to, from, bytes);
}

void LaunchCheck::decides_by(Processor& processor, Origin origin, TwDecision decision) {
    constexpr std::array kDecisions{"a branch", "an address", "an argument of this call"};
    chip_of(processor).pointers.decides(actor_of(processor), processor.call_site(), origin, kDecisions.at(decision));
}

template <class Visit>
void LaunchCheck::for_each_row(Actor& actor, Processor& processor, const TileBytes& tile, bool packs,
                               const Visit& visit) {
    const CircularBufferState& cb = processor.cb(tile.cb);
    const uint64_t end = uint64_t{cb.address} + cb.size;
    const uint64_t row_bytes = tile.row_bytes;
    // The unpacker takes a whole tile even from a buffer of smaller pages, and kernels count on not using the rest.
    const bool may_overreach = !packs && cb.spec.page_size < tile.row_bytes * tile.rows;
    uint64_t limit = may_overreach ? end : UINT64_MAX;
    if (may_overreach && cb.filled() != 0 && cb.filled() <= cb.pages) {
        limit = std::min(end, (uint64_t{processor.visible().cbs[tile.cb].fifo_rd_ptr} << processor.cursor_shift()) +
                                  uint64_t{cb.filled()} * cb.spec.page_size);
    }
    const uint64_t last =
        std::min(tile.address + (tile.rows - 1) * tile.stride + row_bytes, std::max(limit, tile.address + 1));
    // A kernel may aim a buffer's cursors elsewhere, and one on a tensor may be declared shorter than its shard.
    const Area* own = chip_of(processor).memory.area_at({false, actor.core, cb.address});
    if (last > end && own != nullptr && !own->region->overlaps(last - 1, 1) &&
        own->region->overlaps(uint64_t{packs ? processor.visible().cbs[tile.cb].fifo_wr_ptr
                                             : processor.visible().cbs[tile.cb].fifo_rd_ptr}
                                  << processor.cursor_shift(),
                              1)) {
        reporter_.report(Kind::OutOfBounds, actor, processor.call_site(), [&](Finding& finding) {
            finding.message =
                fmt::format("it {} a tile that ends {} B past {}, which has {} page(s) of {} B",
                            packs ? "packs" : "unpacks", last - end, title_of(cb.spec), cb.pages, cb.spec.page_size);
            finding.related = {own->region->note_on_making()};
            finding.fix =
                packs
                    ? "pack no more tiles than were reserved, into pages of a tile's size"
                    : "a tile's index counts from the front of the buffer, and must be less than the pages waited for";
        });
        if (packs && tile.rows == 1 && tile.address < end) {
            visit(chip_of(processor).memory.locate(actor, processor.call_site(), {false, actor.core, tile.address},
                                                   end - tile.address, nullptr),
                  0);
        }
        return;
    }
    for (uint32_t row = 0; row < tile.rows; ++row) {
        const uint64_t address = tile.address + row * tile.stride;
        if (address < last) {
            visit(chip_of(processor).memory.locate(actor, processor.call_site(), {false, actor.core, address},
                                                   std::min(row_bytes, last - address), packs ? "packs" : "unpacks"),
                  row * tile.row_bytes);
        }
    }
}

Origin LaunchCheck::reads_tile(Processor& processor, const TileBytes& tile, bool by_packer, std::span<uint8_t> mask) {
    Actor& actor = actor_of(processor);
    const Access access = actor.access(Access::By::Unpack, Actor::kUnpack, processor.call_site());
    if (!by_packer) {
        actor.math = actor.clock;
        actor.has_unpacked = true;
    }
    Origin origin = 0;
    for_each_row(actor, processor, tile, by_packer, [&](const Bytes& bytes, size_t at) {
        if (!by_packer) {
            chip_of(processor).memory.record(bytes, access,
                                             actor.clock);  // the packer's own read is covered by its write
        }
        if (const Origin found = bytes.unwritten()) {
            if (std::exchange(origin, found) == 0) {
                std::ranges::fill(mask, 0);
                if (found == bytes.area->region->fresh) {
                    note_read(found, actor.at(access.site));
                }
            }
            bytes.area->written.read_mask(bytes.bank, bytes.offset, mask.subspan(at, bytes.length));
        }
    });
    return origin;
}

void LaunchCheck::packs_tile(Processor& processor, const TileBytes& tile, Origin origin,
                             std::span<const uint8_t> mask) {
    Actor& actor = actor_of(processor);
    if (std::exchange(actor.has_unpacked, false)) {
        actor.pack.join(actor.math);
        actor.tick();
    }
    const Access access = actor.access(Access::By::Pack, Actor::kPack, processor.call_site());
    for_each_row(actor, processor, tile, true, [&](const Bytes& bytes, size_t at) {
        chip_of(processor).memory.record(bytes, access, actor.pack);
        if (bytes.area != nullptr) {
            bytes.area->written.set(bytes.bank, bytes.offset, bytes.length, origin, origin != 0 ? &mask[at] : nullptr);
        }
    });
}

Origin LaunchCheck::uses_clear_dst(Processor& processor, uint32_t tile) {
    return origin_for({fmt::format("they come from DST tile {}, which nothing had written when it was used here", tile),
                       nullptr, actor_of(processor).at(processor.call_site())});
}

void LaunchCheck::misuses_engine(Processor& processor, const EngineMisuse& misuse) {
    const Actor& actor = actor_of(processor);
    reporter_.report(misuse.kind == EngineMisuse::Kind::DstProtocol ? Kind::DstProtocol : Kind::StaleFormat, actor,
                     misuse.site, [&](Finding& finding) {
                         finding.message = misuse.message;
                         finding.fix = misuse.fix;
                         if (misuse.earlier_site != nullptr) {
                             finding.related = {{misuse.earlier_message, place_of(actor.at(misuse.earlier_site))}};
                         }
                     });
}

}  // namespace tilework::check
