// From a call of an op to a command in a queue.

#include <boost/container/small_vector.hpp>
#include <numeric>

#include "tilework/base/per_thread.hpp"
#include "tilework/base/workers.hpp"
#include "tilework/device/l1_room.hpp"
#include "tilework/device/mesh_state.hpp"
#include "tilework/op/running.hpp"
#include "tilework/op/topology.hpp"
#include "tilework/tensor/access.hpp"
#include "tilework/tensor/aliasing.hpp"
#include "tilework/tensor/numerics_probe.hpp"

namespace tilework {
namespace {

template <class T>
using Few = boost::container::small_vector<T, 6>;
using Operands = std::span<const Tensor* const>;

/// It knows only addresses, so a copy can outlive the tensors.
class OpCommand : public Command {
public:
    OpCommand(std::shared_ptr<const OpPlan> plan, MeshDevice& device, ChipRange chips, const Few<BufferUse>& uses,
              const Few<std::pair<BufferType, DeviceAddr>>& places, std::vector<ScratchRange> scratch,
              const Handshake* handshake)
        : Command(Kind::Op, plan->name, chips, {}),
          plan_(std::move(plan)),
          device_(device),
          uses_(uses),
          places_(places),
          scratch_(std::move(scratch)),
          handshake_(handshake != nullptr ? std::make_unique<Handshake>(*handshake) : nullptr) {
        own(plan_->name, {uses_.data(), uses_.size()});
    }

    void run(uint32_t chip) override {
        if (plan_->has_work) {
            run_on_chip(*plan_, device_, chips(), chip, [&](uint32_t on, size_t place) {
                return device_.state().memory(on, places_[place].first).at(0, places_[place].second);
            });
        }
    }

    bool runs_chips_at_once() const override {
        constexpr uint64_t kBytesAWorker = 256 << 10;  // with less, sharing a chip's work leaves workers idle
        const OpInfo& info = plan_->op->info();
        if (info.is_users_kernel || info.has_collectives || info.reads_peers_results) {
            return false;
        }
        uint64_t bytes = 0;
        for (const OpPlan::Operand& operand : plan_->operands) {
            bytes += operand.spec.logical_shape().volume() * 2;
        }
        return chips().count % worker_count() == 0 || bytes < kBytesAWorker * worker_count();
    }

    std::shared_ptr<const OpPlan> plan() const override { return plan_; }
    size_t program_count() const override { return plan_->programs.size(); }
    std::span<const ScratchRange> scratch() const override { return scratch_; }
    const Handshake* handshake() const override { return handshake_.get(); }

    std::unique_ptr<Command> keep() const override {
        Few<BufferUse> uses = uses_;
        for (BufferUse& use : uses) {
            use.buffer = nullptr;
            use.placement = &use.layout->placement;
        }
        return std::make_unique<OpCommand>(plan_, device_, chips(), uses, places_, scratch_, handshake());
    }

private:
    std::shared_ptr<const OpPlan> plan_;
    MeshDevice& device_;
    Few<BufferUse> uses_;
    Few<std::pair<BufferType, DeviceAddr>> places_;  // of the operands, and then of the results
    std::vector<ScratchRange> scratch_;
    std::unique_ptr<const Handshake> handshake_;
};

/// A built-in program in the cache.
struct LoadedProgram : Plan {
    std::vector<MeshState::Reservation> l1_small;
};

/// The keys of the latest plans that differ only in what no program's key has, such as a seed or a step's rate.
struct Variants : Plan {
    static constexpr size_t kMost = 32;
    std::deque<std::string> keys;
};

/// Such an argument may never come again, so that keeping a plan for each would fill the cache.
void forget_oldest_variant(ProgramCache& cache, const OpPlan& plan, const std::string& key) {
    std::string kind = "variants of " + plan.name;
    KeyWriter writer(kind);
    for (const OpPlan::Operand& operand : plan.operands) {
        writer.add(operand.spec);
    }
    for (const CardProgram& program : plan.programs) {
        kind += program.key;
    }
    const auto known = std::static_pointer_cast<const Variants>(cache.recall(kind));
    const auto variants = known ? std::make_shared<Variants>(*known) : std::make_shared<Variants>();
    variants->keys.push_back(key);
    if (variants->keys.size() > Variants::kMost) {
        cache.remember(std::move(variants->keys.front()), nullptr);
        variants->keys.pop_front();
    }
    cache.remember(std::move(kind), variants);
}

Few<uint32_t> memory_ids_of(Operands operands) {
    const auto place_of = [&](uint32_t i) {
        const Buffer& buffer = *operands[i]->buffer();
        return std::tuple(buffer.serial(), buffer.address(), buffer.size());
    };
    Few<uint32_t> order(operands.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](uint32_t i) { return std::pair(place_of(i), i); });
    Few<uint32_t> ids(operands.size());
    for (size_t i = 0; i < order.size(); ++i) {
        ids[order[i]] = i != 0 && place_of(order[i]) == place_of(order[i - 1]) ? ids[order[i - 1]] : order[i];
    }
    return ids;
}

/// One call of an op on a device.
class Launch {
public:
    Launch(const AnyOp& op, Operands operands, std::string& key, const Handshake* handshake)
        : op_(op),
          handshake_(handshake),
          operands_(operands),
          device_(*operands.front()->device()),
          state_(device_.state()),
          ids_(memory_ids_of(operands)),
          is_capturing_(state_.is_capturing()) {
        KeyWriter(key).add_all(ids_, operands.front()->storage().chips, device_.shape()[-1]);
        plan_ = std::static_pointer_cast<const OpPlan>(state_.program_cache().recall(key));
        if (plan_ && plan_->asks_for_free_l1 && plan_->lowest_l1_buffer != state_.lowest_l1_buffer()) {
            KeyWriter(key).add(state_.lowest_l1_buffer());
            plan_ = std::static_pointer_cast<const OpPlan>(state_.program_cache().recall(key));
        }
        if (!plan_) {
            new_key_ = key;
            state_.notify([&](Listener& listener) { is_dry_ = is_dry_ || listener.skips_commands(); });
            plan_ = planned();
        }
    }

    ~Launch() {
        for (const Tensor* operand : released_) {
            operand->deallocate(true);
        }
    }
    Launch(const Launch&) = delete;
    Launch& operator=(const Launch&) = delete;

    Tensors go() {
        Tensors results;
        const auto allocate = [&] { results = on_behalf_of(plan_->name, [&] { return allocate_and_place(); }); };
        if (!passes(allocate)) {
            // With no card to follow, the results go to DRAM.
            plan_ = plan_with(Fidelity::Meaning);
            allocate();
        }
        if (!new_key_.empty() && !was_refused_ && !is_dry_) {
            if (!has_new_program_ && !plan_->programs.empty()) {
                forget_oldest_variant(state_.program_cache(), *plan_, new_key_);
            }
            state_.program_cache().remember(std::move(new_key_), plan_);
        }
        if (plan_->has_work || !plan_->programs.empty()) {
            refuse_partial_overlaps();
            is_probing_numerics() ? probe(results) : enqueue(results);
        }
        return results;
    }

private:
    /// Runs a step that only a card needs. False if it is refused, and the sanitizer goes on past that.
    template <class Step>
    bool passes(const Step& step) {
        try {
            step();
            return true;
        } catch (const CardRefusal& refusal) {
            bool goes_on = false;
            state_.notify([&](Listener& listener) { goes_on = goes_on || listener.goes_on_past_refusals(); });
            if (!goes_on) {
                throw;
            }
            refusals_.emplace_back(message_of(refusal));
            was_refused_ = true;
            return false;
        }
    }

    std::shared_ptr<OpPlan> plan_with(Fidelity fidelity) const {
        return make_plan(op_, operands_, {ids_.data(), ids_.size()}, fidelity);
    }

    std::shared_ptr<const OpPlan> planned() {
        std::shared_ptr<OpPlan> plan;
        const std::optional<DeviceAddr> lowest = state_.lowest_l1_buffer();
        if (!passes([&] { plan = plan_with(Fidelity::Card); })) {
            try {
                plan = plan_with(Fidelity::Placement);
            } catch (const CardRefusal&) {
                plan = plan_with(Fidelity::Meaning);
            }
        }
        plan->lowest_l1_buffer = lowest;
        return plan;
    }

    void load(const CardProgram& program) {
        const auto make = [&]() -> std::shared_ptr<const Plan> {
            has_new_program_ = true;
            auto loaded = std::make_shared<LoadedProgram>();
            for (const uint64_t bytes : program.l1_small) {
                const ChipSpec& chip = device_.chip_spec();
                loaded->l1_small.push_back(
                    state_.reserve(BufferType::L1_SMALL,
                                   Placement({chip.cores(), 1, bytes}, chip, BufferType::L1_SMALL, std::nullopt)));
            }
            return loaded;
        };
        // A dry run leaves the cache as it was.
        const bool is_cached = !is_dry_ || state_.program_cache().contains(program.key);
        loaded_.push_back(is_cached ? state_.find_or_make_plan(plan_->name, program.key, make) : make());
    }

    void place(const CardProgram& program) {
        if (!new_key_.empty()) {
            passes([&] { load(program); });
        }
        state_.notify([&](Listener& listener) { listener.program_placed(program, device_.id()); });
        passes([&] {
            require_l1_room(device_, program.placed, program.name, [&](uint64_t room) { return program.advice(room); });
        });
        for (size_t i = 0; is_capturing_ && i < program.buffers.size(); ++i) {
            scratch_.push_back(
                {true, program.placed.addresses[i], program.buffers[i].bytes, &program.buffers[i].cores});
        }
    }

    Tensor allocate(const OpPlan::Made& made) const {
        return allocate_placed(device_, operands_.front()->storage().chips, made.spec, made.placement);
    }

    /// In DRAM one matters only to a trace, whose replays write there.
    Tensor allocate_intermediate(const OpPlan::Made& made) {
        const bool in_l1 = made.spec.memory_config().is_l1();
        Tensor tensor;
        if ((in_l1 || is_capturing_) && passes([&] { tensor = allocate(made); }) && is_capturing_) {
            scratch_.push_back({in_l1, tensor.buffer()->address(), made.placement.bytes_per_bank(), nullptr});
        }
        return tensor;
    }

    Tensors allocate_and_place() {
        scratch_.clear();
        CARD_REQUIRES(!is_capturing_ || !plan_->uploads,
                      "Writes are not supported during trace capture, and a card's host writes a tensor for this op");
        Few<Tensor> made(plan_->made.size());
        for (const auto [kind, index] : plan_->steps) {
            if (kind == OpPlan::Step::Kind::Program) {
                place(plan_->programs[index]);
            } else if (kind == OpPlan::Step::Kind::Free) {
                made[index] = {};
            } else if (kind == OpPlan::Step::Kind::Release) {
                allocation_under(*released_.emplace_back(operands_[index]))->vacate();
            } else {
                const OpPlan::Made& next = plan_->made[index];
                made[index] = next.is_result ? allocate(next) : allocate_intermediate(next);
            }
        }
        for (const std::string& refusal : refusals_) {
            state_.notify([&](Listener& listener) { listener.card_refuses(plan_->name, refusal); });
        }
        const std::shared_ptr<const Spread> spread = spread_of_results(op_, operands_);
        Tensors results;
        results.reserve(plan_->results.size());
        for (const OpPlan::Result& result : plan_->results) {
            const Tensor& source = result.is_operand ? *operands_[result.source] : made[result.source];
            results.push_back(result.is_view ? Tensor(result.spec, source.storage()) : source);
            if (spread && !result.is_operand) {
                results.back() = with_spread(results.back(), spread);
            }
        }
        return results;
    }

    void refuse_partial_overlaps() const {
        for (size_t i = 0; i < operands_.size() && !op_.info().is_users_kernel; ++i) {
            for (size_t other = 0; other < operands_.size() && plan_->operands[i].is_written; ++other) {
                TT_FATAL(aliasing_of(*operands_[i], *operands_[other]) != Aliasing::Partial,
                         "{}: the output {} shares a part of its memory with the input {}; clone one of them",
                         plan_->name, operands_[i]->logical_shape(), operands_[other]->logical_shape());
            }
        }
    }

    /// What is read comes before what is written, and what is both is listed twice.
    void enqueue(const Tensors& results) {
        Few<BufferUse> uses;
        Few<std::pair<BufferType, DeviceAddr>> places;
        for (size_t i = 0; i < operands_.size(); ++i) {
            const Buffer& buffer = *operands_[i]->buffer();
            places.emplace_back(buffer.buffer_type(), buffer.address());
            if (plan_->operands[i].is_read) {
                uses.push_back(buffer.use(false, &plan_->operands[i].layout));
            }
        }
        for (size_t i = 0; i < operands_.size(); ++i) {
            if (plan_->operands[i].is_written) {
                uses.push_back(operands_[i]->buffer()->use(true, &plan_->operands[i].layout));
            }
        }
        for (size_t i = 0; i < results.size(); ++i) {
            const Buffer& buffer = *results[i].buffer();
            places.emplace_back(buffer.buffer_type(), buffer.address());
            if (!plan_->results[i].is_operand) {
                uses.push_back(buffer.use(true, &plan_->results[i].layout));
            }
        }
        OpCommand command(plan_, device_, operands_.front()->storage().chips, uses, places, scratch_, handshake_);
        state_.enqueue(command, false);
    }

    void probe(const Tensors& results) {
        Tensors changed;
        for (size_t i = 0; i < operands_.size(); ++i) {
            if (plan_->operands[i].is_written || plan_->operands[i].is_released) {
                changed.push_back(*operands_[i]);
            }
        }
        const bool is_computed =
            plan_->has_work && !results.empty() && std::ranges::any_of(plan_->operands, &OpPlan::Operand::is_read);
        is_computed ? probe_op(plan_->name, changed, results.front(), [&] { enqueue(results); }) : enqueue(results);
    }

    const AnyOp& op_;
    const Handshake* handshake_;
    Operands operands_;
    MeshDevice& device_;
    MeshState& state_;
    Few<uint32_t> ids_;
    bool is_capturing_;
    bool is_dry_ = false;
    std::vector<ScratchRange> scratch_;
    Few<const Tensor*> released_;
    std::string new_key_;  // empty if the plan was remembered, and so its programs are in the cache
    std::vector<std::shared_ptr<const Plan>> loaded_;
    std::vector<std::string> refusals_;
    bool was_refused_ = false;
    bool has_new_program_ = false;
    std::shared_ptr<const OpPlan> plan_;
};

Tensors launch_on_device(const AnyOp& op, Operands operands, std::string& key, const Handshake* handshake) {
    MeshState& state = operands.front()->device()->state();
    if (!state.has_listeners()) {
        return Launch(op, operands, key, handshake).go();
    }
    state.notify([&](Listener& listener) { listener.op_started(op); });
    Tensors results;
    const auto announce_end = [&] { state.notify([&](Listener& listener) { listener.op_finished(results); }); };
    try {
        results = Launch(op, operands, key, handshake).go();
    } catch (...) {
        announce_end();
        throw;
    }
    announce_end();
    return results;
}

}  // namespace

void AnyOp::for_each_tensor(KeyWriter::OnTensor visit) const {
    std::string ignored;
    KeyWriter key(ignored, &visit);
    write_key(key);
}

std::unique_ptr<AnyOp> AnyOp::with_tensors(FunctionRef<Tensor(uint32_t, const Tensor&)> replace) const {
    std::unique_ptr<AnyOp> copy = clone();
    uint32_t place = 0;
    // The copy is ours to change.
    copy->for_each_tensor([&](const Tensor& member) { const_cast<Tensor&>(member) = replace(place++, member); });
    return copy;
}

std::vector<std::optional<Tensor>> with_gaps(const Tensors& results, const std::vector<bool>& gives) {
    std::vector<std::optional<Tensor>> all;
    auto next = results.begin();
    std::ranges::transform(gives, std::back_inserter(all),
                           [&](bool is_given) { return is_given ? std::optional(*next++) : std::nullopt; });
    return all;
}

Tensors launch_any(const AnyOp& op) {
    Few<const Tensor*> operands;
    auto& key = per_thread<std::string, struct LaunchKey>();
    key.clear();
    const auto collect = [&](const Tensor& tensor) { operands.push_back(&tensor); };
    const KeyWriter::OnTensor on_tensor = collect;
    KeyWriter writer(key, &on_tensor);
    on_behalf_of(op.name(), [&] { op.write_key(writer); });
    CARD_REQUIRES(!operands.empty(), "{}: needs at least one tensor", op.name());

    const Tensor& first = *operands.front();
    if (const auto& in_op = first.storage().in_op) {
        TILEWORK_ASSERT(in_op->context != nullptr, "{}: `run` must pass `run.tensor(member)` to other ops", op.name());
        return in_op->context->call(op);
    }
    for (const Tensor* operand : operands) {
        if (!op.info().runs_on_host) {
            require_on_device(op.name(), *operand);
        }
        require_allocated(op.name(), *operand);
        require_together(op.name(), first, *operand);
    }
    return first.device() != nullptr ? launch_on_device(op, {operands.data(), operands.size()}, key, writer.handshake())
                                     : run_on_host(op, first.shard_count());
}

}  // namespace tilework
