#pragma once

#include "tilework/triton/emit/emit.hpp"
#include "tilework/triton/emit/origins.hpp"
#include "tilework/triton/emit/scalars.hpp"
#include "tilework/triton/emit/tile.hpp"

namespace tilework::triton {

inline constexpr const char* kStopIfAsked = "if (*program->is_stopping) return;";

/// Writes one program of a kernel as one C++ function, with its callees inlined.
class Emitter {
public:
    Emitter(const Module& module, const Operation& function, const EmitOptions& options);
    Emitted run() &&;

private:
    using Kind = TileNode::Kind;
    using Values = std::span<Value* const>;
    using Definitions = std::span<const std::unique_ptr<Value>>;
    using LaneMaker = FunctionRef<std::string(Lanes& lanes, const Position& position)>;

    // emitter.cpp: values, and the ops that only make them
    void emit(const Operation& op);
    void emit_plainly(const Operation& op);
    void emit_all_but_last(const Block& block);
    void emit_constant(const Operation& op);
    void emit_lanewise(const Operation& op);
    void emit_routine(const Operation& op, UnaryOpType routine);
    void require_runnable(const Operation& op, const Type& type) const;

    const Tile& tile(const Value* value) const { return tiles_.at(value); }
    /// Stores the tile if it would otherwise be computed more than once.
    void define(const Value* value, TileNode node);
    /// A variable, or an array of the value's own.
    Tile new_storage(const Type& type, const Value* owner = nullptr);
    static std::string place_in(const Tile& storage, const Position& position);
    void fill(const Tile& storage, LaneMaker make, std::string_view hint = "TW_VECTORS");
    Tile copy_of(const Tile& source, const Value* owner = nullptr);
    Tile stored(const Tile& source) { return source->kind == Kind::Array ? source : copy_of(source); }
    /// An array of the values as another type, by widening or narrowing. It may be the tile itself.
    Tile stored_as(const Tile& source, const Type& element);
    /// Whether the value has an array of its own that nothing needs after `user`.
    bool is_spent(const Value* value, const Operation& user) const;
    /// An array of the values as `element`, for `user` to overwrite.
    std::string consume(const Value* value, const Operation& user, const Type& element);
    /// Defines the op's result from an array that `consume` gave.
    void define_from(const Operation& op, const std::string& array, const Type& element);

    // shapes.cpp
    void emit_view(const Operation& op);
    void emit_gather(const Operation& op);

    // memory.cpp
    void emit_load(const Operation& op);
    void emit_store(const Operation& op);
    void emit_atomic(const Operation& op);
    void emit_poll(const Operation& op);
    /// Whether an op's result has one use, in the same block, and it is a dot, directly or transposed.
    bool is_only_multiplied(const Value* value) const;
    struct Access;
    struct Row;
    /// Its operands, turned if that makes the addresses run along the rows.
    Access access_of(const Operation& op, size_t mask);
    /// Empty if such an access is not worth prefetching.
    std::string new_forecast(const Type& pointers);
    /// Calls `by_rows` for the rows whose addresses are evenly spaced, and `by_lanes` for each lane of the others.
    void walk_rows(const Access& access, bool needs_no_gaps, FunctionRef<void(const Row&)> by_rows,
                   FunctionRef<void(Lanes&, const Position&)> by_lanes);
    /// Calls `by_rows` for each gapless piece of a row that wraps, and leaves `done` at the first lane after them.
    void walk_pieces(const Access& access, Row row, const std::string& done, FunctionRef<void(const Row&)> by_rows);
    std::string is_on(const Operation& op, size_t mask, Lanes& lanes, const Position& position) const;

    // products.cpp
    void emit_dot(const Operation& op);
    void multiply(const Operation& op, const Tile& left, const Tile& right);
    /// With the 13 bits that tensor cores ignore set to zero.
    Tile cut_to_tf32(const Tile& matrix);
    /// An array of 32-bit lanes, each with two bfloat16 values from neighbouring rows or columns.
    std::string paired(const Tile& matrix, bool pairs_rows);

    // scaled_products.cpp
    void emit_scaled_dot(const Operation& op);
    /// The left (0) or right (1) operand in fp32, times its scales if it has any.
    Tile decoded(const Operation& op, size_t side, const Value* scales);

    // reductions.cpp
    void emit_reduce(const Operation& op);
    /// Combines the lanes whose positions have any `levels` bits between `low` and `high`, the highest bit first.
    std::vector<std::string> combine_subtree(const Operation& op, Lanes& lanes, const Position& low, uint32_t levels,
                                             const Position& high);
    void emit_scan(const Operation& op);
    void emit_map(const Operation& op);
    void emit_histogram(const Operation& op);
    /// Inlines the op's region for some scalars.
    std::vector<std::string> apply_region(const Operation& op, const std::vector<std::string>& arguments);

    // control.cpp
    void emit_for(const Operation& op);
    void emit_while(const Operation& op);
    void emit_if(const Operation& op);
    void emit_call(const Operation& op);
    /// Its entry's arguments are defined already. Returning passes its values to `results`.
    void emit_blocks(const Region& region, const std::vector<Tile>& results);
    std::vector<Tile> define_storage(Definitions values);
    void rename_storage(const std::vector<Tile>& storage, Definitions values);
    /// All at once, since the values may be read from the storage.
    void pass(const Operation& user, Values values, const std::vector<Tile>& storage);

    // waiting.cpp
    /// Before a loop that may wait. Adds to `watches_`.
    void begin_watch(bool is_endless);
    /// After a read that a loop may wait by.
    void watch_read(const Operation& op);
    /// Where the innermost watched loop goes round again.
    void end_watched_turn();

    // host_calls.cpp
    void emit_print(const Operation& op);
    void emit_assert(const Operation& op);
    size_t add_site(const Operation& op);

    // inline_ptx.cpp
    void emit_inline_ptx(const Operation& op);

    // probes.cpp
    struct CheckedAccess;
    void emit_probed(const Operation& op);
    void emit_checked(const Operation& op, const Probes::Access& probe);
    Tile describe(const CheckedAccess& access, bool may_be_rows);
    std::optional<bool> describe_rows(const CheckedAccess& access);
    void emit_hook(const Operation& op, const Probes::Hook& hook);
    /// `compute` gives storage, which is zeroed instead while the program has no marks.
    void unless_unmarked(FunctionRef<Tile()> compute);

    struct Uses {
        size_t count = 0;
        const Operation* last = nullptr;
    };

    struct Watch {
        std::string variable;
        bool is_endless;
        bool holds_endless_one = false;
    };

    const Module& module_;
    const Operation& function_;
    EmitOptions options_;
    Origins origins_;
    Code code_;
    std::unordered_map<const Value*, Tile> tiles_;
    std::unordered_map<const Value*, Uses> uses_;
    /// A `TwUpcoming` for each load that leaves its prefetching to the next product.
    std::vector<std::string> upcoming_;
    std::vector<const Operation*> sites_;
    std::vector<const Operation*> callers_;
    std::vector<Watch> watches_;  // of the loops around this op
    // Variables of a checked kernel.
    std::string phase_;
    std::string has_marks_;
    bool may_wait_ = false;
    uint32_t depth_ = 0;
};

}  // namespace tilework::triton
