#pragma once

#include <typeinfo>

#include "tilework/op/planner.hpp"
#include "tilework/op/run.hpp"

// An op is a struct whose members are its arguments, tensors included, under Python's names and with its defaults:
//
//     struct Tril {
//         static constexpr OpInfo kOp{.name = "tril", .doc = "The lower triangle.", .positional = 2};
//         Tensor input_tensor;
//         int32_t diagonal = 0;
//         OptionalMemoryConfig memory_config{};
//         TILEWORK_ARGUMENTS(input_tensor, diagonal, memory_config)
//
//         Tensor results() const;             // what the call means: checks, and the results' shapes and dtypes
//         Tensor plan(Planner& card) const;   // what a card does: its rules, where the results go, and its programs
//         void run(const Run& run) const;     // the values, on one chip
//     };
//
// `launch(Tril{x})` calls it, and `bind_op<Tril>` binds it. The first two functions see stand-ins for the tensors, so
// they are pure, and run once for each set of specs and arguments. Members must own what they hold, since traces keep
// them. An op gives a Tensor, or a tuple, an array or a vector of them. A result that is an operand is written in
// place.
//
// An op that is made of others has `compose()` in place of `results` and `run`. It may leave out `plan`, if a card
// makes it of the same ones. Any op may also have:
//
//     std::string_view name() const;          // if one struct serves several names
//     std::optional<Tensor> view() const;     // the input or a view of it, where a card has nothing to do
//     std::vector<Tensor> updated() const;    // operands that it changes besides its results
//     CardMath math() const;                  // what it asks of a card's arithmetic, if not the best
//     std::vector<bool> gives() const;        // which results there are, where callers get a list with gaps
//     MeshCut cut() const;                    // of a collective: how its result lies along the mesh

#pragma GCC visibility push(default)

namespace tilework {

struct OpInfo {
    const char* name;
    const char* doc = "";
    size_t required = 1;    // the first arguments have no default
    size_t positional = 1;  // the others are keywords
    bool runs_on_host = false;
    bool is_users_kernel = false;  // it runs even if it writes nothing, and its tensors may overlap
    bool takes_small_tiles = false;
    bool has_collectives = false;      // of a composed op: its parts run on all the chips before the next one starts
    bool reads_peers_results = false;  // so its chips take turns
};

/// Lists every member, in order; the build fails if one is missing.
#define TILEWORK_ARGUMENTS(...)                                      \
    static constexpr std::string_view kArgumentNames = #__VA_ARGS__; \
    auto arguments() const {                                         \
        {                                                            \
            [[maybe_unused]] const auto& [__VA_ARGS__] = *this;      \
        }                                                            \
        return std::tie(__VA_ARGS__);                                \
    }

using Tensors = std::vector<Tensor>;

struct MeshCut {
    std::optional<uint32_t> axis;  // or else all of them
    std::optional<uint32_t> dim;   // or else the chips hold the same
};

/// An op with its arguments, whatever its type.
class AnyOp {
public:
    virtual ~AnyOp() = default;

    virtual const OpInfo& info() const = 0;
    virtual std::string_view name() const = 0;
    virtual void write_key(KeyWriter& key) const = 0;
    virtual std::unique_ptr<AnyOp> clone() const = 0;
    virtual bool is_composed() const = 0;

    virtual std::optional<Tensor> view() const = 0;
    virtual Tensors results() const = 0;
    virtual Tensors plan(Planner& card) const = 0;
    virtual Tensors updated() const = 0;
    virtual std::optional<CardMath> math() const = 0;
    virtual std::optional<MeshCut> cut() const = 0;
    virtual void run(const Run& run) const = 0;

    /// In the order of the arguments.
    void for_each_tensor(KeyWriter::OnTensor visit) const;
    /// A copy with other tensors.
    std::unique_ptr<AnyOp> with_tensors(FunctionRef<Tensor(uint32_t place, const Tensor&)> replace) const;
};

/// Plans the op unless it has been, allocates, places its circular buffers, and gives the queue one command.
Tensors launch_any(const AnyOp& op);

inline Tensors listed(Tensors tensors) { return tensors; }

template <class Results>
Tensors listed(Results results) {
    if constexpr (std::same_as<Results, Tensor>) {
        return {std::move(results)};
    } else {
        return std::apply([](auto&... tensors) { return Tensors{std::move(tensors)...}; }, results);
    }
}

template <class Op>
concept ComposedOp = requires(const Op& op) { op.compose(); };

template <class Op>
auto results_of(const Op& op) {
    if constexpr (ComposedOp<Op>) {
        return op.compose();
    } else {
        return op.results();
    }
}

template <class Op>
class OpOf final : public AnyOp {
public:
    explicit OpOf(Op op) : op_(std::move(op)) {}

    const OpInfo& info() const override { return Op::kOp; }
    std::string_view name() const override {
        if constexpr (requires { op_.name(); }) {
            return op_.name();
        }
        return Op::kOp.name;
    }
    void write_key(KeyWriter& key) const override {
        static const size_t type = typeid(Op).hash_code();
        key.add_all(type, op_.arguments());
    }
    std::unique_ptr<AnyOp> clone() const override { return std::make_unique<OpOf>(op_); }
    bool is_composed() const override { return ComposedOp<Op>; }

    std::optional<Tensor> view() const override {
        if constexpr (requires { op_.view(); }) {
            return op_.view();
        }
        return std::nullopt;
    }
    Tensors results() const override { return listed(results_of(op_)); }
    Tensors plan(Planner& card) const override {
        if constexpr (ComposedOp<Op> && !requires { op_.plan(card); }) {
            return results();
        } else {
            return listed(op_.plan(card));
        }
    }
    Tensors updated() const override {
        if constexpr (requires { op_.updated(); }) {
            return op_.updated();
        }
        return {};
    }
    std::optional<CardMath> math() const override {
        if constexpr (requires { op_.math(); }) {
            return op_.math();
        }
        return std::nullopt;
    }
    std::optional<MeshCut> cut() const override {
        if constexpr (requires { op_.cut(); }) {
            return op_.cut();
        }
        return std::nullopt;
    }
    void run(const Run& run) const override {
        if constexpr (!ComposedOp<Op>) {
            op_.run(run);
        }
    }

private:
    Op op_;
};

/// A list of tensors in the form that the op gives them.
template <class Op>
auto as_results_of(Tensors results) {
    using Results = decltype(results_of(std::declval<Op>()));
    if constexpr (std::same_as<Results, Tensor>) {
        return Tensor(std::move(results.front()));
    } else if constexpr (std::same_as<Results, Tensors>) {
        return results;
    } else {
        return [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
            return Results{std::move(results[kIndex])...};
        }(std::make_index_sequence<std::tuple_size_v<Results>>());
    }
}

std::vector<std::optional<Tensor>> with_gaps(const Tensors& results, const std::vector<bool>& gives);

template <class Op>
    requires requires { Op::kOp; }
auto launch(Op op) {
    if constexpr (requires { op.gives(); }) {
        const std::vector<bool> gives = op.gives();
        return with_gaps(launch_any(OpOf<Op>(std::move(op))), gives);
    } else {
        return as_results_of<Op>(launch_any(OpOf<Op>(std::move(op))));
    }
}

/// For the plan of a composed op that is one program on a card: its results, with no trace of its parts.
template <class Op>
auto fused_results(Planner& card, const Op& op, const MemoryConfig& memory) {
    return as_results_of<Op>(card.results_alone([&] { return listed(op.compose()); }, memory));
}

}  // namespace tilework

#pragma GCC visibility pop
