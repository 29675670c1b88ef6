#include "tilework/op/running.hpp"

#include <boost/container/small_vector.hpp>
#include <cstring>
#include <deque>
#include <forward_list>

#include "tilework/device/mesh_state.hpp"
#include "tilework/queue/trial_run.hpp"
#include "tilework/tensor/access.hpp"
#include "tilework/tensor/copy.hpp"

namespace tilework {
namespace {

using Memory = FunctionRef<std::byte*(uint32_t chip, size_t place)>;
using PagesList = boost::container::small_vector<Pages, 4>;

constexpr std::align_val_t kScratchAlignment{64};

/// The tensors of one op on one chip, and the ops that it calls on them.
class ChipContext final : public OpContext {
public:
    ChipContext(const OpPlan& plan, MeshDevice& device, uint32_t chip, Memory memory)
        : plan_(plan),
          device_(device),
          chip_(chip),
          memory_(memory),
          asked_(plan.math),
          next_id_(static_cast<uint32_t>(plan.operands.size() + plan.made.size())) {
        for (size_t place = 0; place < plan.operands.size(); ++place) {
            if (plan.operands[place].is_released && is_under_a_result(place)) {
                save(place);
            }
        }
    }

    const OpPlan& plan() const { return plan_; }
    MeshDevice& device() const { return device_; }
    uint32_t chip() const { return chip_; }

    std::optional<CardMath> card() const {
        CardMath math = asked_;
        math.is_wormhole = device_.arch() != ARCH::BLACKHOLE;
        return card_math(math);
    }

    Pages operand_pages(uint32_t chip, size_t place) const {
        return saved_ && saved_->place == place ? Pages(saved_->layout, saved_->copy.storage().in_op->memory)
                                                : Pages(plan_.operands[place].layout, memory_(chip, place));
    }
    Pages result_pages(uint32_t chip, size_t place) const {
        return {plan_.results[place].layout, memory_(chip, plan_.operands.size() + place)};
    }

    Tensor operand(size_t place) {
        const OpPlan::Operand& planned = plan_.operands[place];
        return saved_ && saved_->place == place
                   ? saved_->copy
                   : tensor_at(planned.spec, planned.memory_id, memory_(chip_, place), &planned.layout.placement);
    }

    Tensor result(size_t place) {
        const OpPlan::Result& planned = plan_.results[place];
        const auto id = static_cast<uint32_t>(planned.is_operand ? plan_.operands[planned.source].memory_id
                                                                 : plan_.operands.size() + planned.source);
        return tensor_at(planned.spec, id, memory_(chip_, plan_.operands.size() + place), &planned.layout.placement);
    }

    Tensor allocate(TensorSpec spec) override {
        if (plan_.op->is_composed() && passes_running_ == 0) {
            const uint32_t turn = turns_++;
            for (size_t i = 0; i < plan_.results.size(); ++i) {
                if (plan_.results[i].turn == turn &&
                    plan_.results[i].spec.with_memory_config(spec.memory_config()) == spec) {
                    return result(i);
                }
            }
        }
        return scratch(spec.with_memory_config({}));
    }

    Tensors call(const AnyOp& op) override;

    /// One part of a composed op. An exception ends the whole run, so nothing needs putting back then.
    void run_part(const AnyOp& op, FunctionRef<void()> run) {
        const CardMath outer = std::exchange(asked_, op.math().value_or(asked_));
        ++passes_running_;
        run();
        --passes_running_;
        asked_ = outer;
    }

    /// Copies what a composed op gave to where its plan has it.
    void settle_result(size_t place, const Tensor& given) {
        const Tensor wanted = result(place);
        if (shard_memory(given, 0) != shard_memory(wanted, 0) && wanted.physical_volume() != 0) {
            TILEWORK_ASSERT(given.logical_shape() == wanted.logical_shape(), "its plan has a {} for its {}",
                            wanted.logical_shape(), given.logical_shape());
            const PageLayout layout = page_layout(given);
            convert_pages({layout, shard_memory(given, 0)}, result_pages(chip_, place));
        }
    }

private:
    struct SavedOperand {
        size_t place;
        Tensor copy;
        PageLayout layout;
    };

    bool is_under_a_result(size_t place) const {
        const std::byte* start = memory_(chip_, place);
        const std::byte* end = start + plan_.operands[place].layout.placement.bytes_per_bank();
        for (size_t i = 0; i < plan_.results.size(); ++i) {
            const std::byte* other = memory_(chip_, plan_.operands.size() + i);
            if (other < end && start < other + plan_.results[i].layout.placement.bytes_per_bank()) {
                return true;
            }
        }
        return false;
    }

    /// A card has a copy of its own by the time that it frees an operand.
    void save(size_t place) {
        TILEWORK_ASSERT(!saved_, "a plan may release only one of its {} operands", plan_.operands.size());
        const OpPlan::Operand& planned = plan_.operands[place];
        const Tensor copy = scratch(planned.spec);
        const PageGrid& grid = planned.spec.page_grid();
        for (uint64_t page = 0; page < grid.pages(); ++page) {
            std::memcpy(shard_memory(copy, 0) + page * grid.page_bytes,
                        memory_(chip_, place) + planned.layout.placement.offset(page / grid.cols, page % grid.cols),
                        grid.page_bytes);
        }
        saved_ = {place, copy, page_layout(copy)};
    }

    Tensor scratch(TensorSpec spec) {
        void* bytes = ::operator new(spec.compute_packed_buffer_size_bytes(), kScratchAlignment);
        Tensor tensor = tensor_at(std::move(spec), next_id_++, static_cast<std::byte*>(bytes), nullptr);
        tensor.storage().in_op->scratch = {bytes, [](void* freed) { ::operator delete(freed, kScratchAlignment); }};
        return tensor;
    }

    Tensor tensor_at(TensorSpec spec, uint32_t id, std::byte* memory, const Placement* placement) {
        const ChipRange chips{chip_, 1};
        auto storage = std::make_shared<OpStorage>(*this, &device_, id);
        storage->memory = memory;
        storage->placement = placement;
        return {std::move(spec), {.chips = chips, .in_op = std::move(storage)}};
    }

    const OpPlan& plan_;
    MeshDevice& device_;
    uint32_t chip_;
    Memory memory_;
    CardMath asked_;
    uint32_t next_id_;
    uint32_t turns_ = 0;
    uint32_t passes_running_ = 0;
    std::optional<SavedOperand> saved_;
};

/// What every kind of run has: the pages of tensors that lie in memory. With no context, it is on the host.
class RunInMemory : public Run {
public:
    RunInMemory(ChipContext* context, std::string_view op, uint32_t shard)
        : context_(context), op_(op), shard_(shard) {}

    using Run::operator[];
    const Pages& operator[](const Tensor& tensor) const override {
        const PageLayout& layout = layouts_.emplace_front(page_layout(tensor));
        return pages_.emplace_front(layout, shard_memory(tensor, shard_));
    }
    const Pages& result(size_t place) const override { return results_[place]; }

    Tensor tensor(const Tensor& operand) const override {
        return context_ != nullptr ? operand : distributed::get_device_tensors(operand)[shard_];
    }
    Tensor scratch(const Shape& shape, DataType dtype, Layout layout) const override {
        TensorSpec spec(shape, {dtype, layout, {}});
        return context_ != nullptr ? context_->allocate(std::move(spec)) : allocate_tensor(std::move(spec), nullptr);
    }

    uint32_t chip() const override { return context_ != nullptr ? context_->chip() : shard_; }
    Pages operand_on(uint32_t /*chip*/, const Tensor& /*operand*/) const override { refuse_other_chips(); }
    Pages result_on(uint32_t /*chip*/, size_t /*place*/) const override { refuse_other_chips(); }

    bool is_checked() const override {
        return context_ != nullptr && !TrialRun::is_on() &&
               std::ranges::any_of(context_->device().state().listeners(), &Listener::checks_values);
    }
    void diverges(const std::string& how, const std::string& fix) const override {
        if (is_checked()) {
            for (const auto& listener : context_->device().state().listeners()) {
                listener->card_diverges(context_->plan().name, how, fix);
            }
        }
    }

protected:
    /// What reads no tensor, upstream makes on the host.
    void add_result(const Pages& pages, bool is_computed) {
        if (results_.empty() && is_computed && context_ != nullptr) {
            card_ = context_->card();
        }
        results_.push_back(card_ ? pages.packed_by_card(*card_) : pages);
    }

private:
    [[noreturn]] void refuse_other_chips() const {
        TILEWORK_THROW(Internal, "{}: only an op that was called on a device can reach other chips", op_);
    }

    ChipContext* context_;
    std::string_view op_;
    uint32_t shard_;
    std::optional<CardMath> card_;
    PagesList results_;
    mutable std::forward_list<PageLayout> layouts_;
    mutable std::forward_list<Pages> pages_;
};

/// Of an op on the host, or of one that another op calls.
class DirectRun final : public RunInMemory {
public:
    DirectRun(ChipContext* context, const AnyOp& op, const Tensors& results, uint32_t shard)
        : RunInMemory(context, op.name(), shard), tensors_(results) {
        for (const Tensor& result : results) {
            add_result((*this)[result], true);
        }
    }

    Tensor result_tensor(size_t place) const override { return tensor(tensors_[place]); }

private:
    const Tensors& tensors_;
};

/// Of an op that was called on a device. Its members are its plan's stand-ins.
class PlannedRun final : public RunInMemory {
public:
    explicit PlannedRun(ChipContext& context) : RunInMemory(&context, context.plan().name, 0), context_(context) {
        const OpPlan& plan = context.plan();
        for (size_t i = 0; i < plan.operands.size(); ++i) {
            operands_.push_back(context.operand_pages(context.chip(), i));
        }
        const bool is_computed = std::ranges::any_of(plan.operands, &OpPlan::Operand::is_read);
        for (size_t i = 0; i < plan.results.size(); ++i) {
            add_result(context.result_pages(context.chip(), i), is_computed);
        }
    }

    using Run::operator[];
    const Pages& operator[](const Tensor& tensor) const override {
        return is_member(tensor) ? operands_[place_of(tensor)] : RunInMemory::operator[](tensor);
    }
    Tensor tensor(const Tensor& operand) const override {
        return is_member(operand) ? context_.operand(place_of(operand)) : operand;
    }
    Tensor result_tensor(size_t place) const override { return context_.result(place); }
    Pages operand_on(uint32_t chip, const Tensor& operand) const override {
        return context_.operand_pages(chip, place_of(operand));
    }
    Pages result_on(uint32_t chip, size_t place) const override { return context_.result_pages(chip, place); }

private:
    static uint32_t place_of(const Tensor& member) { return member.storage().in_op->operand; }
    static bool is_member(const Tensor& tensor) {
        return tensor.storage().in_op && place_of(tensor) != OpStorage::kNoOperand;
    }

    ChipContext& context_;
    PagesList operands_;
};

bool has_values(const AnyOp& op, const Tensors& results) {
    const auto is_empty = [](const Tensor& tensor) { return tensor.physical_volume() == 0; };
    return op.info().is_users_kernel || !std::ranges::all_of(results, is_empty) ||
           !std::ranges::all_of(op.updated(), is_empty);
}

Tensors ChipContext::call(const AnyOp& op) {
    if (std::optional<Tensor> view = op.view()) {
        return {*std::move(view)};
    }
    const CardMath outer = std::exchange(asked_, op.math().value_or(asked_));
    Tensors results = op.results();
    if (!op.is_composed() && has_values(op, results)) {
        run_part(op, [&] { op.run(DirectRun(this, op, results, 0)); });
    }
    asked_ = outer;
    return results;
}

void run_composed(ChipContext& context) {
    const auto operand = [&](uint32_t place, const Tensor& /*stand_in*/) { return context.operand(place); };
    const Tensors results = context.plan().op->with_tensors(operand)->results();
    for (size_t i = 0; i < results.size(); ++i) {
        context.settle_result(i, results[i]);
    }
}

/// A composed op on all its chips. Each of its tensors holds one of each chip's context.
class MeshContext final : public OpContext {
public:
    MeshContext(const OpPlan& plan, MeshDevice& device, ChipRange chips, Memory memory) : range_(chips) {
        for (uint32_t chip = chips.first; chip < chips.first + chips.count; ++chip) {
            chips_.emplace_back(plan, device, chip, memory);
        }
    }

    void run() {
        const auto operand = [&](uint32_t place, const Tensor& /*stand_in*/) {
            return joined([&](ChipContext& chip) { return chip.operand(place); });
        };
        const Tensors results = chips_.front().plan().op->with_tensors(operand)->results();
        for (ChipContext& chip : chips_) {
            for (size_t i = 0; i < results.size(); ++i) {
                chip.settle_result(i, part_of(results[i], chip.chip()));
            }
        }
    }

    Tensor allocate(TensorSpec spec) override {
        return joined([&](ChipContext& chip) { return chip.allocate(spec); });
    }

    Tensors call(const AnyOp& op) override;

    Tensor part_of(const Tensor& tensor, uint32_t chip) const {
        const OpStorage& storage = *tensor.storage().in_op;
        if (storage.context != this) {
            return tensor;
        }
        return {tensor.tensor_spec(), (*static_cast<Tensors*>(storage.scratch.get()))[chip - range_.first].storage()};
    }

private:
    Tensor joined(FunctionRef<Tensor(ChipContext&)> make) {
        const auto parts = std::make_shared<Tensors>();
        std::ranges::transform(chips_, std::back_inserter(*parts), make);
        const Tensor& first = parts->front();
        auto storage = std::make_shared<OpStorage>(*this, first.device(), first.storage().in_op->memory_id);
        storage->scratch = parts;
        return {first.tensor_spec(), {.chips = range_, .in_op = std::move(storage)}};
    }

    ChipRange range_;
    std::deque<ChipContext> chips_;
};

class MeshRun final : public RunInMemory {
public:
    MeshRun(const MeshContext& mesh, ChipContext& own, const AnyOp& op, const Tensors& results)
        : RunInMemory(&own, op.name(), 0), mesh_(mesh), tensors_(results) {
        for (const Tensor& result : results) {
            add_result((*this)[result], true);
        }
    }

    using Run::operator[];
    const Pages& operator[](const Tensor& operand) const override { return RunInMemory::operator[](tensor(operand)); }
    Tensor tensor(const Tensor& operand) const override { return mesh_.part_of(operand, chip()); }
    Tensor result_tensor(size_t place) const override { return tensor(tensors_[place]); }
    Pages operand_on(uint32_t other, const Tensor& operand) const override {
        return RunInMemory::operator[](mesh_.part_of(operand, other));
    }
    Pages result_on(uint32_t other, size_t place) const override { return operand_on(other, tensors_[place]); }

private:
    const MeshContext& mesh_;
    const Tensors& tensors_;
};

Tensors MeshContext::call(const AnyOp& op) {
    if (std::optional<Tensor> view = op.view()) {
        return {*std::move(view)};
    }
    Tensors results = op.results();
    if (!op.is_composed() && has_values(op, results)) {
        for (ChipContext& chip : chips_) {
            chip.run_part(op, [&] { op.run(MeshRun(*this, chip, op, results)); });
        }
    }
    return results;
}

}  // namespace

std::vector<Pages> pages_of(const Run& run, const Tensors& tensors) {
    std::vector<Pages> pages;
    pages.reserve(tensors.size());
    for (const Tensor& tensor : tensors) {
        pages.push_back(run[tensor]);
    }
    return pages;
}

void run_on_chip(const OpPlan& plan, MeshDevice& device, ChipRange chips, uint32_t chip, Memory memory) {
    on_behalf_of(plan.name, [&] {
        if (!plan.op->info().has_collectives) {
            ChipContext context(plan, device, chip, memory);
            plan.op->is_composed() ? run_composed(context) : plan.op->run(PlannedRun(context));
        } else if (chip == chips.first) {
            MeshContext(plan, device, chips, memory).run();
        }
    });
}

Tensors run_on_host(const AnyOp& op, uint32_t shards) {
    return on_behalf_of(op.name(), [&] {
        if (std::optional<Tensor> view = op.view()) {
            return Tensors{*std::move(view)};
        }
        Tensors results = op.results();
        if (!op.info().takes_small_tiles && (results.empty() || results.front().layout() == Layout::TILE)) {
            op.for_each_tensor([](const Tensor& operand) { require_full_tile(operand.tensor_spec().tile()); });
        }
        for (uint32_t shard = 0; !op.is_composed() && has_values(op, results) && shard < shards; ++shard) {
            op.run(DirectRun(nullptr, op, results, shard));
        }
        return results;
    });
}

}  // namespace tilework
