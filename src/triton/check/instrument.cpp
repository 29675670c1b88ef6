// Adds the shadows and the hooks to a kernel.

#include "tilework/triton/check/address_shadows.hpp"
#include "tilework/triton/check/launch_check.hpp"
#include "tilework/triton/check/masked_lanes.hpp"
#include "tilework/triton/passes/waits.hpp"

namespace tilework::triton {
namespace checks {
namespace {

constexpr std::string_view kHookLibrary = "tilework";
constexpr int64_t kScopeOfOneProgram = 2;

/// The operands of an op that touches memory, after its pointer.
struct AccessOperands {
    std::span<Value* const> stored;
    Value* mask;
};

std::optional<AccessOperands> access_operands(const Operation& op) {
    const auto with = [&](size_t stored) {
        return AccessOperands{std::span(op.operands).subspan(1, stored),
                              op.operands.size() > stored + 1 ? op.operands[stored + 1] : nullptr};
    };
    switch (op.kind) {
        using enum OpKind;
        case Load:
        case AtomicLoad: return with(0);
        case Store:
        case AtomicStore:
        case AtomicRmw: return with(1);
        case AtomicCas: return with(2);
        case AtomicPoll: return AccessOperands{{}, nullptr};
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

class CheckedKernel : public Instrumentation {
public:
    CheckedKernel(const Module& module, Operation& kernel)
        : module_(module),
          flow_(module, kernel),
          origins_(flow_, kernel.regions[0].front()),
          exact_(flow_),
          overflows_(flow_, exact_),
          masked_(flow_) {
        add_shadows();
        for (const auto op : flow_.operations()) {
            Builder build = Builder::before(op);
            for (size_t i = 0; i < deciding_operands(*op); ++i) {
                watch_use(build, *op, Site::Role::Decision, op->operands[i], nullptr);
            }
            if (const auto operands = access_operands(*op)) {
                watch_access(build, op, *operands);
            }
        }
    }

    std::unique_ptr<LaunchListener> listen(const Launch& launch) const override {
        return check_launch(module_, flow_, sites_, launch);
    }

private:
    void add_shadows() {
        std::vector<Value*> pointers;
        std::vector<Value*> consumed;
        for (const auto op : flow_.operations()) {
            if (const auto* library = op->find<std::string>("libname");
                library != nullptr && *library == kHookLibrary) {
                module_.refuse(*op, "the library \"tilework\" is the sanitizer's own");
            }
            const bool is_access = access_operands(*op).has_value();
            if (is_access) {
                pointers.push_back(op->operands[0]);
            }
            std::ranges::copy(std::span(op->operands).first(is_access ? op->operands.size() : deciding_operands(*op)),
                              std::back_inserter(consumed));
            used_.insert(op->operands.begin(), op->operands.end());
            for (const Successor& successor : op->successors) {
                used_.insert(successor.arguments.begin(), successor.arguments.end());
            }
        }
        origins_.add(pointers);
        exact_.add(pointers);
        overflows_.add(pointers);
        masked_.add(consumed);
    }

    Value* add_hook(Builder& build, const Site& site, std::vector<Value*> operands) {
        const Type type = operands[0]->type.with_element(Type::integer(64));
        operands.insert(operands.begin(), build.constant(type, sites_.size()));
        sites_.push_back(site);
        return build.value(OpKind::ExternElementwise, operands, type,
                           {{"libname", {std::string(kHookLibrary)}},
                            {"libpath", {std::string()}},
                            {"symbol", {std::string("check")}},
                            {"pure", integer_attribute(0, 1)}});
    }

    void watch_use(Builder& build, const Operation& op, Site::Role role, const Value* value, Value* mask) {
        if (Value* marks = masked_.find(value)) {
            add_hook(build, {&op, role},
                     {mask != nullptr ? build.select(mask, marks, build.constant(marks->type, 0)) : marks});
        }
    }

    Site access_site(const Operation& op, const AccessOperands& operands) const {
        Site site{.op = &op,
                  .role = Site::Role::Access,
                  .bytes = (op.operands[0]->type.element().pointee().bits() + 7) / 8,
                  .writes = !operands.stored.empty(),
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

    void watch_access(Builder& build, OpIterator access, const AccessOperands& operands) {
        Operation& op = *access;
        Value* pointer = op.operands[0];
        if (operands.mask != nullptr) {
            watch_use(build, op, Site::Role::Mask, operands.mask, nullptr);
        }
        watch_use(build, op, Site::Role::Address, pointer, operands.mask);
        for (const Value* value : operands.stored) {
            watch_use(build, op, Site::Role::StoredValue, value, operands.mask);
        }
        std::vector<Value*> told{
            pointer,
            operands.mask != nullptr ? operands.mask : build.constant(pointer->type.with_element(Type::integer(1)), 1),
            origins_.of(build, pointer), exact_.of(build, pointer), overflows_.of(build, pointer)};
        if (op.kind == OpKind::Store) {
            told.push_back(operands.stored[0]);
        }
        // An offset, and not a new pointer, so that it is still known which arguments the kernel writes.
        op.operands[0] = build.binary(OpKind::AddPtr, pointer, add_hook(build, access_site(op, operands), told));
        if (op.kind == OpKind::AtomicPoll) {
            // What it acquires may be released while it waits.
            Builder afterwards = Builder::after(access);
            add_hook(afterwards, access_site(op, operands), told);
        }
    }

    const Module& module_;
    Flow flow_;
    PointerOrigins origins_;
    ExactValues exact_;
    FirstOverflows overflows_;
    MaskedLanes masked_;
    std::unordered_set<const Value*> used_;
    std::vector<Site> sites_;
};

}  // namespace
}  // namespace checks

std::unique_ptr<Instrumentation> instrument(Module& module, Operation& function) {
    const bool has_body = !function.regions.empty() && !function.regions[0].empty();
    return has_body ? std::make_unique<checks::CheckedKernel>(module, function) : nullptr;
}

}  // namespace tilework::triton
