// Adds the shadows and the hooks to a kernel.

#include <algorithm>

#include <numeric>

#include "tilework/triton/check/address_shadows.hpp"
#include "tilework/triton/check/launch_check.hpp"
#include "tilework/triton/check/marks.hpp"
#include "tilework/triton/check/undefined_lanes.hpp"
#include "tilework/triton/passes/waits.hpp"

namespace tilework::triton {
namespace checks {
namespace {

constexpr int64_t kScopeOfOneProgram = 2;

/// What an op that touches memory stores. Empty for any other op.
std::optional<std::span<Value* const>> stored_by(const Operation& op) {
    switch (op.kind) {
        using enum OpKind;
        case Load:
        case AtomicLoad:
        case AtomicPoll: return std::span<Value* const>();
        case Store:
        case AtomicStore:
        case AtomicRmw: return std::span(op.operands).subspan(1, 1);
        case AtomicCas: return std::span(op.operands).subspan(1, 2);
        default: return std::nullopt;
    }
}

/// How many of its first operands decide what runs.
size_t deciding_operands(const Operation& op) {
    using enum OpKind;
    return op.kind == For                                                                        ? 3
           : op.kind == If || op.kind == Condition || op.kind == CondBranch || op.kind == Assert ? 1
                                                                                                 : 0;
}

/// Those that move values between threads do so through shared memory, and so wait too, unless the layout keeps them
/// within a warp. That is not known here, so all count.
bool may_be_a_barrier(const Operation& op) {
    using enum OpKind;
    static constexpr std::array kKinds{GpuBarrier, TtgBarrier, Reduce, Scan,  Dot, DotScaled, Gather,    Histogram,
                                       Trans,      Reshape,    Join,   Split, Cat, AtomicRmw, AtomicCas, AtomicPoll};
    return std::ranges::count(kKinds, op.kind) != 0 || (op.kind == InlineAsm && op.integer("pure") == 0);
}

/// What `tl.multiple_of` says of the op's result, or 1. Of a matrix, it is what holds along every axis.
int64_t promised_divisor(const Operation& op) {
    const auto* each = op.find<Dense>("tt.divisibility");
    const Type* type = op.results.size() == 1 ? &op.result()->type.element() : nullptr;
    if (type == nullptr || !(type->is(Type::Kind::Integer) || type->is(Type::Kind::Pointer))) {
        return 1;
    }
    return each != nullptr ? static_cast<int64_t>(std::ranges::min(each->bits)) : op.integer("tt.divisibility", 1);
}

class CheckedKernel : public Instrumentation {
public:
    CheckedKernel(const Module& module, Operation& kernel, const CheckOptions& options)
        : module_(module),
          options_(options),
          flow_(module, kernel),
          origins_(flow_, kernel.regions[0].front()),
          exact_(flow_),
          overflows_(flow_, exact_),
          padding_(flow_),
          undefined_(flow_, padding_),
          unwritten_(flow_) {
        add_shadows();
        for (const auto op : flow_.operations()) {
            Builder build = Builder::before(op);
            for (size_t i = 0; i < deciding_operands(*op); ++i) {
                watch_use(build, *op, Site::Role::Decision, op->operands[i], nullptr);
            }
            if (const auto stored = stored_by(*op)) {
                watch_access(build, *op, *stored);
            }
            if (may_be_a_barrier(*op)) {
                probes_.barriers.insert(&*op);
            }
            watch_hints(op);
        }
    }

    const Probes& probes() const override { return probes_; }

    std::unique_ptr<LaunchListener> listen(const Launch& launch) const override {
        return check_launch(module_, flow_, sites_, options_, launch);
    }

private:
    std::unordered_set<const Operation*> ops_added_by(FunctionRef<void()> change) const {
        std::unordered_set<const Operation*> before;
        std::unordered_set<const Operation*> added;
        walk(*module_.root, [&](const Operation& op) { before.insert(&op); });
        change();
        walk(*module_.root, [&](const Operation& op) {
            if (!before.contains(&op)) {
                added.insert(&op);
            }
        });
        return added;
    }

    void add_shadows() {
        std::vector<Value*> pointers;
        std::vector<Value*> consumed;
        std::vector<Value*> reduced;
        for (const auto op : flow_.operations()) {
            const bool is_access = stored_by(*op).has_value();
            if (is_access || op->kind == OpKind::Reduce) {
                (is_access ? pointers : reduced).push_back(op->operands[0]);
            }
            std::ranges::copy(std::span(op->operands).first(is_access ? op->operands.size() : deciding_operands(*op)),
                              std::back_inserter(consumed));
            used_.insert(op->operands.begin(), op->operands.end());
            for (const Successor& successor : op->successors) {
                used_.insert(successor.arguments.begin(), successor.arguments.end());
            }
        }
        origins_.add(pointers);
        probes_.sampled = ops_added_by([&] {
            exact_.add(pointers);
            overflows_.add(pointers);
        });
        probes_.marking = ops_added_by([&] {
            padding_.add(reduced);
            undefined_.add(consumed);
            unwritten_.add(options_.follows_unwritten ? consumed : std::vector<Value*>());
        });
        probes_.sources = undefined_.sources();
    }

    uint32_t add_site(const Site& site) {
        sites_.push_back(site);
        return sites_.size() - 1;
    }

    const Operation& add_hook(Builder& build, const Site& site, std::vector<Value*> operands,
                              bool is_for_one_lane = false) {
        const Operation& hook = build.op(OpKind::ExternElementwise, std::move(operands));
        probes_.hooks[&hook] = {add_site(site), is_for_one_lane};
        return hook;
    }

    void watch_use(Builder& build, const Operation& op, Site::Role role, const Value* value, Value* mask) {
        for (Shadow* shadow : std::array<Shadow*, 2>{&undefined_, &unwritten_}) {
            if (Value* marks = shadow->find(value)) {
                probes_.marking.insert(&add_hook(build, {&op, role, shadow == &unwritten_},
                                                 mask != nullptr ? std::vector{marks, mask} : std::vector{marks}));
            }
        }
    }

    void watch_hints(OpIterator op) {
        Builder build = Builder::after(op);
        if (op->kind == OpKind::Assume) {
            add_hook(build, {&*op, Site::Role::Assumption}, {equals(build, op->operands[0], 0)});
        }
        if (int64_t divisor = promised_divisor(*op); divisor > 1) {
            Value* value = op->result();
            // A GPU's allocations are aligned further than the host's, but its widest access relies on no more.
            constexpr int64_t kWidestAccess = 16;
            divisor = holds_pointers(*value) ? std::gcd(divisor, kWidestAccess) : divisor;
            value = holds_pointers(*value)
                        ? build.value(OpKind::PtrToInt, {value}, value->type.with_element(Type::integer(64)))
                        : build.resize(value, 64);
            Value* rest = build.binary(OpKind::RemSI, value, build.integer(value->type, divisor));
            // Which of a matrix's lanes it speaks of depends on how they run, but the first is always one.
            add_hook(build, {.op = &*op, .role = Site::Role::Hint, .divisor = divisor},
                     {cleared_where(build, equals(build, rest, 0), value)}, value->type.shape().size() > 1);
        }
    }

    Site access_site(const Operation& op, bool writes) const {
        Site site{.op = &op,
                  .role = Site::Role::Access,
                  .bytes = (op.operands[0]->type.element().pointee().bits() + 7) / 8,
                  .writes = writes,
                  .is_atomic = op.kind != OpKind::Load && op.kind != OpKind::Store,
                  .is_volatile = op.integer("isVolatile") != 0};
        site.polls = may_wait(op);
        site.acquires = site.is_volatile;
        if (site.is_atomic && op.integer("scope") != kScopeOfOneProgram) {
            using enum Ordering;
            const auto ordering = static_cast<Ordering>(op.integer("sem", static_cast<int64_t>(AcquireRelease)));
            // A program that ignores the result cannot tell who came first. It has acq_rel only as that is the default.
            const bool is_used = !op.results.empty() && used_.contains(op.result());
            site.acquires = ordering == Acquire || (ordering == AcquireRelease && is_used);
            site.releases = site.writes && (ordering == Release || ordering == AcquireRelease);
        }
        return site;
    }

    void watch_access(Builder& build, const Operation& op, std::span<Value* const> stored) {
        Value* pointer = op.operands[0];
        Value* mask = mask_of(op);
        if (mask != nullptr) {
            watch_use(build, op, Site::Role::Mask, mask, nullptr);
        }
        watch_use(build, op, Site::Role::Address, pointer, mask);
        for (const Value* value : stored) {
            watch_use(build, op, Site::Role::StoredValue, value, mask);
        }
        const Value* unwritten = unwritten_.placeholder_of(op);
        probes_.accesses[&op] = {.site = add_site(access_site(op, !stored.empty())),
                                 .origin = origins_.of(build, pointer),
                                 .exact = exact_.find(pointer),
                                 .overflow = overflows_.find(pointer),
                                 .unwritten = unwritten,
                                 .begins_marks = unwritten != nullptr || leaves_lanes_undefined(op)};
    }

    const Module& module_;
    CheckOptions options_;
    Flow flow_;
    PointerOrigins origins_;
    ExactValues exact_;
    FirstOverflows overflows_;
    Padding padding_;
    UndefinedResults undefined_;
    UnwrittenValues unwritten_;
    std::unordered_set<const Value*> used_;
    std::vector<Site> sites_;
    Probes probes_;
};

}  // namespace
}  // namespace checks

std::unique_ptr<Instrumentation> instrument(Module& module, Operation& function, const CheckOptions& options) {
    return std::make_unique<checks::CheckedKernel>(module, function, options);
}

}  // namespace tilework::triton
