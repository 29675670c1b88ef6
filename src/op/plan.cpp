#include "tilework/op/plan.hpp"

#include <algorithm>

#include "tilework/card/work_split.hpp"
#include "tilework/device/mesh_state.hpp"
#include "tilework/tensor/access.hpp"

namespace tilework {
namespace {

const OpStorage& storage_in_op(const Tensor& tensor) {
    TILEWORK_ASSERT(tensor.storage().in_op != nullptr, "a plan has used a real tensor, {}", tensor.tensor_spec());
    return *tensor.storage().in_op;
}

/// Calls an op on stand-ins, and notes what it allocates, frees, writes and runs. Memory ids below the number of
/// operands are theirs, and the others count the tensors that are made.
class Tracer final : public Planner, public OpContext {
public:
    Tracer(const AnyOp& op, std::span<const Tensor* const> operands, MemoryIds ids, Fidelity fidelity)
        : device_(*operands.front()->device()),
          chips_(operands.front()->storage().chips),
          fidelity_(fidelity),
          lowest_l1_buffer_(device_.state().lowest_l1_buffer().value_or(chip().l1_bytes)),
          l1_(0, std::min<uint64_t>(lowest_l1_buffer_, chip().l1_bytes - options().l1_small_size),
              chip().dram_alignment),
          written_(operands.size()),
          reads_(operands.size()) {
        op_ = op.with_tensors([&](uint32_t place, const Tensor& real) {
            Tensor tensor = stand_in(real.tensor_spec(), ids[place]);
            tensor.storage().in_op->operand = place;
            return tensor;
        });
        results_ = call(*op_);
        is_over_ = true;
    }

    ~Tracer() override { is_over_ = true; }
    Tracer(const Tracer&) = delete;
    Tracer& operator=(const Tracer&) = delete;

    const ChipSpec& chip() const override { return device_.chip_spec(); }
    const MeshShape& mesh() const override { return device_.shape(); }
    const DeviceOptions& options() const override { return device_.state().options(); }
    bool places_results() const override { return fidelity_ != Fidelity::Meaning; }

    uint64_t free_l1() override {
        asks_for_free_l1_ = true;
        const uint64_t top = l1_.lowest_allocated().value_or(lowest_l1_buffer_);
        return top - std::min<uint64_t>(top, chip().l1_unreserved_base);
    }

    Tensor allocate(TensorSpec spec) override {
        const bool is_placed = places_results();
        Placement placement =
            is_placed ? Placement(spec.page_grid(), chip(), spec.memory_config().buffer_type(), spec.sharding())
                      : Placement(spec.page_grid());
        made_.push_back({spec, std::move(placement)});
        const auto index = static_cast<uint32_t>(made_.size() - 1);
        const uint64_t bytes = made_[index].placement.bytes_per_bank();
        const bool takes_l1 = is_placed && bytes != 0 && spec.memory_config().buffer_type() == BufferType::L1;
        is_placed_.push_back(is_placed);
        l1_addresses_.push_back(takes_l1 ? l1_.allocate(bytes, false) : std::nullopt);
        steps_.push_back({OpPlan::Step::Kind::Allocate, index});
        return stand_in(std::move(spec), first_made() + index);
    }

    Tensor upload(TensorSpec spec) override {
        uploads_ = true;
        return allocate(std::move(spec));
    }

    void release(Tensor& tensor) override {
        if (const uint32_t operand = storage_in_op(tensor).operand; operand != OpStorage::kNoOperand) {
            steps_.push_back({OpPlan::Step::Kind::Release, operand});
        }
        tensor = {};
    }

    Tensors results_alone(FunctionRef<Tensors()> compose, const MemoryConfig& memory) override {
        // `call_as_card` has just seen this succeed.
        fidelity_ = Fidelity::Meaning;
        Tensors results = compose();
        fidelity_ = Fidelity::Card;
        for (Tensor& result : results) {
            if (storage_in_op(result).operand == OpStorage::kNoOperand) {
                result = allocate(result.tensor_spec().with_memory_config(memory));
            }
        }
        return results;
    }

    void note_freed(const OpStorage& storage) override {
        if (!is_over_ && storage.memory_id >= first_made()) {
            const uint32_t index = storage.memory_id - first_made();
            if (const std::optional<DeviceAddr> address = l1_addresses_[index]) {
                l1_.release(*address, made_[index].placement.bytes_per_bank());
            }
            steps_.push_back({OpPlan::Step::Kind::Free, index});
        }
    }

    void note_overwritten(const OpStorage& storage) override { overwritten_.push_back(storage.operand); }

    CardProgram& program(std::string name, CoreRangeSet cores) override {
        require_on_grid(name, cores, chip());
        steps_.push_back({OpPlan::Step::Kind::Program, static_cast<uint32_t>(programs_.size())});
        return programs_.emplace_back(CardProgram{std::move(name), std::move(cores)});
    }

    Tensors call(const AnyOp& op) override {
        return on_behalf_of(op.name(), [&] {
            if (std::optional<Tensor> view = op.view()) {
                return Tensors{*std::move(view)};
            }
            if (!op.info().takes_small_tiles) {
                op.for_each_tensor([](const Tensor& operand) { require_full_tile(operand.tensor_spec().tile()); });
            }
            return fidelity_ == Fidelity::Card ? call_as_card(op) : call_for_meaning(op);
        });
    }

    /// The op with its stand-ins, which no longer belong to anything.
    std::unique_ptr<AnyOp> release_op() {
        op_->for_each_tensor([](const Tensor& tensor) { tensor.storage().in_op->context = nullptr; });
        results_.clear();
        return std::move(op_);
    }

    const AnyOp& op() const { return *op_; }
    const Tensors& results() const { return results_; }
    bool has_work() const { return has_work_; }
    bool writes(uint32_t operand) const { return written_[operand]; }
    bool reads(uint32_t operand) const { return reads_[operand] || !written_[operand]; }
    uint32_t first_made() const { return static_cast<uint32_t>(written_.size()); }

    /// Of the tensors that were made, only the results and a card's intermediate ones are kept.
    void fill_in(OpPlan& plan) {
        std::vector<bool> is_kept = is_placed_;
        if (fidelity_ != Fidelity::Card) {
            is_kept.assign(made_.size(), false);
        }
        for (const Tensor& result : results_) {
            const OpStorage& storage = storage_in_op(result);
            const bool is_operand = storage.operand != OpStorage::kNoOperand;
            const uint32_t source = is_operand ? storage.operand : storage.memory_id - first_made();
            const TensorSpec& spec = result.tensor_spec();
            if (!is_operand) {
                is_kept[source] = made_[source].is_result = true;
                const TensorSpec& whole = made_[source].spec;
                made_[source].placement = {whole.page_grid(), chip(), whole.memory_config().buffer_type(),
                                           whole.sharding()};
            }
            plan.results.push_back(
                {page_layout(spec, is_operand ? plan.operands[source].layout.placement : made_[source].placement), spec,
                 is_operand, source, spec != (is_operand ? plan.operands[source].spec : made_[source].spec)});
        }
        for (const OpPlan::Step& step : steps_) {
            if (step.kind == OpPlan::Step::Kind::Release) {
                plan.operands[step.index].is_released = true;
            } else if (step.kind != OpPlan::Step::Kind::Program && !is_kept[step.index]) {
                continue;
            }
            plan.steps.push_back(step);
        }
        for (CardProgram& program : programs_) {
            program.placed = place_circular_buffers(program.buffers, chip());
        }
        plan.made = std::move(made_);
        plan.programs = std::move(programs_);
        plan.uploads = uploads_;
        plan.asks_for_free_l1 = asks_for_free_l1_;
    }

private:
    Tensor stand_in(TensorSpec spec, uint32_t id) {
        return {std::move(spec), {.chips = chips_, .in_op = std::make_shared<OpStorage>(*this, &device_, id)}};
    }

    void note_written(const OpStorage& storage) {
        has_work_ = true;
        if (storage.operand != OpStorage::kNoOperand) {
            written_[storage.operand] = true;
        }
    }

    void note_effects(const AnyOp& op, const Tensors& results) {
        op.for_each_tensor([&](const Tensor& tensor) {
            const uint32_t operand = storage_in_op(tensor).operand;
            if (const auto place = std::ranges::find(overwritten_, operand); place != overwritten_.end()) {
                overwritten_.erase(place);
            } else if (operand != OpStorage::kNoOperand) {
                reads_[operand] = true;
            }
        });
        for (const Tensors& written : {results, op.updated()}) {
            for (const Tensor& tensor : written) {
                if (tensor.physical_volume() != 0) {
                    note_written(storage_in_op(tensor));
                }
            }
        }
    }

    Tensors call_for_meaning(const AnyOp& op) {
        overwritten_.clear();
        Tensors results = op.results();
        if (!op.is_composed()) {
            note_effects(op, results);
        }
        return results;
    }

    Tensors call_as_card(const AnyOp& op) {
        // First, so that a plan may count on its arguments making sense.
        fidelity_ = Fidelity::Meaning;
        overwritten_.clear();
        try {
            op.results();
        } catch (...) {
            fidelity_ = Fidelity::Card;
            throw;
        }
        fidelity_ = Fidelity::Card;

        const size_t first_program = programs_.size();
        const std::vector<uint32_t> overwritten = overwritten_;
        Tensors results = op.plan(*this);
        for (size_t i = first_program; i < programs_.size(); ++i) {
            fill_in_key(programs_[i], i - first_program, op);
            fill_in_tensors(programs_[i], op, results, overwritten);
        }
        return results;
    }

    void fill_in_key(CardProgram& program, size_t place, const AnyOp& op) const {
        if (program.key.empty()) {
            program.keyed_by(place, mesh()[-1]);
            KeyWriter key(program.key);
            op.write_key(key);
        }
    }

    /// A program that has not named its tensors has its op's. An operand that is only `overwritten` is no input.
    static void fill_in_tensors(CardProgram& program, const AnyOp& op, const Tensors& results,
                                std::vector<uint32_t> overwritten) {
        if (!program.inputs.empty() || !program.outputs.empty()) {
            return;
        }
        std::vector<Stream> streams;
        op.for_each_tensor([&](const Tensor& tensor) {
            const uint32_t operand = storage_in_op(tensor).operand;
            if (const auto place = std::ranges::find(overwritten, operand); place != overwritten.end()) {
                overwritten.erase(place);
            } else {
                program.inputs.push_back(tensor.tensor_spec());
                streams.push_back(Stream::reading(tensor, program.work.batch));
            }
        });
        for (const Tensor& result : results) {
            program.outputs.push_back(result.tensor_spec());
            streams.push_back(Stream::writing(result, program.work.batch));
        }
        if (program.work.streams.empty()) {
            program.work.streams = std::move(streams);
        }
    }

    MeshDevice& device_;
    ChipRange chips_;
    Fidelity fidelity_;
    uint64_t lowest_l1_buffer_;
    BankAllocator l1_;  // of the room below that, where the plan's own tensors go
    bool is_over_ = false;
    bool uploads_ = false;
    bool has_work_ = false;
    bool asks_for_free_l1_ = false;
    std::vector<bool> written_;
    std::vector<bool> reads_;
    std::vector<uint32_t> overwritten_;
    std::vector<OpPlan::Made> made_;
    std::vector<bool> is_placed_;
    std::vector<std::optional<DeviceAddr>> l1_addresses_;
    std::vector<OpPlan::Step> steps_;
    std::deque<CardProgram> programs_;
    // Last, since their tensors call back as they go.
    std::unique_ptr<AnyOp> op_;
    Tensors results_;
};

}  // namespace

CoreRangeSet Planner::cores_for(uint64_t units, const std::optional<CoreRangeSet>& among) const {
    const CoreRangeSet cores = among.value_or(all_cores());
    require_on_grid("the op", cores, chip());
    CARD_REQUIRES(!cores.empty(), "the set of cores to use is empty");
    return std::get<1>(
        split_work_to_cores(cores, static_cast<uint32_t>(std::clamp<uint64_t>(units, 1, cores.num_cores()))));
}

std::shared_ptr<OpPlan> make_plan(const AnyOp& op, std::span<const Tensor* const> operands, MemoryIds memory_ids,
                                  Fidelity fidelity) {
    auto plan = std::make_shared<OpPlan>();
    plan->name = op.name();
    // What `run` will do, and then where a card has the tensors.
    Tracer meaning(op, operands, memory_ids, Fidelity::Meaning);
    Tracer card(op, operands, memory_ids, fidelity);
    for (uint32_t i = 0; i < operands.size(); ++i) {
        plan->operands.push_back({page_layout(*operands[i]), operands[i]->tensor_spec(), memory_ids[i],
                                  meaning.reads(i), meaning.writes(i)});
    }
    card.fill_in(*plan);
    TILEWORK_ASSERT(meaning.results().size() == plan->results.size(), "{}: its plan has {} results, and not {}",
                    op.name(), plan->results.size(), meaning.results().size());

    plan->has_work = meaning.has_work() || op.info().is_users_kernel;
    for (size_t i = 0; i < plan->results.size(); ++i) {
        OpPlan::Result& result = plan->results[i];
        const uint32_t meant = storage_in_op(meaning.results()[i]).memory_id;
        if (result.is_operand && memory_ids[result.source] != meant) {
            plan->operands[result.source].is_written = plan->has_work = true;
        } else if (!result.is_operand && meant < meaning.first_made()) {
            plan->has_work = true;
        } else if (!result.is_operand) {
            result.turn = meant - meaning.first_made();
        }
    }
    plan->math =
        on_behalf_of(op.name(), [&] { return plan->has_work ? meaning.op().math().value_or(CardMath()) : CardMath(); });
    plan->op = meaning.release_op();
    return plan;
}

}  // namespace tilework
