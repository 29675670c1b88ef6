#pragma once

#include <unordered_set>

#include "tilework/tensix/compute/operand.hpp"
#include "tilework/tensix/compute/operations.h"

namespace tilework::compute {

/// What inits and reconfigs leave in a card's registers. Results do not depend on it, so it is kept only for a
/// listener, which is told of each call that a card would run with the wrong settings.
///
/// Some names do more in one release than in another, so each setting is the set of values that it may have.
class Configuration {
public:
    explicit Configuration(Processor& processor) : processor_(processor) {}

    // `call` is the name that the kernel used.
    void start_up(const char* call, uint32_t src_a, uint32_t src_b, uint32_t out, TwCertainty certainty);
    void set_format(const char* call, TwPort port, uint32_t old_cb, uint32_t cb, TwCertainty certainty);
    void init(const char* call, uint32_t modes, TwOperations unpacker, TwOperations math);
    void init_packer(const char* call, TwOperations operations, TwCertainty certainty);
    void load_constants(const char* call, uint32_t loaded, uint32_t spoiled);

    // Each of these is told of an operation just before it runs.
    void expect_copy(const char* call, const Operand& in);
    void expect_broadcast(const char* call, TwBroadcast broadcast, const Operand& in);
    void expect_transpose(const char* call, const Operand& in);
    void expect_transpose_dst(const char* call);
    void expect_binary(const char* call, TwBinaryOp op, TwBroadcast broadcast, const Operand& a, const Operand& b);
    void expect_binary_with_dst(const char* call, TwBinaryOp op, bool dst_is_first, const Operand& in);
    void expect_matmul(const char* call, const Operand& in0, const Operand& in1, bool transposes, uint32_t cols,
                       uint32_t rows, uint32_t depth);
    void expect_reduction(const char* call, TwPool pool, TwReduce dim, const Operand& in, const Operand& scaler);
    void expect_pooling(const char* call, const Operand& in, const Operand& scaler, uint32_t tiles);
    void expect_tilize(const char* call, const Operand& in, uint32_t tiles, const Operand& out);
    void expect_untilize(const char* call, const Operand& in, uint32_t tiles, const Operand& out);
    /// `in` is null when the tiles are in DST already.
    void expect_pack_untilize(const char* call, const Operand* in, const TwUntilize& block, const Operand& out);
    void expect_pack(const char* call, const Operand& out);
    void expect_constants(const char* call, const char* init, uint32_t any_of);
    /// For a tile that is packed through a reduction's mask.
    void expect_reduced(TwReduce kept, TileView tile, const Operand& out);

private:
    struct Call {
        const char* name = nullptr;
        const void* site = nullptr;
    };
    struct Setting {
        uint64_t allowed = 0;
        Call set_by{};
        uint32_t cb = 0;
    };
    /// Writes the call that is missing.
    using Remedy = FunctionRef<std::string()>;
    struct Sources {
        const Operand* src_a;
        const Operand* src_b;
        bool either_way = false;  // releases differ on which operand goes where
    };

    Call here(const char* call) const { return {call, processor_.call_site()}; }
    DataFormat format_of(uint32_t cb) const;
    std::string title_at(uint32_t cb) const;
    /// Whether UnpackToDestFp32 applies to a buffer that is read through `port`.
    bool is_unpacked_to_dst(TwPort port, uint32_t cb) const;
    uint64_t setting_for(TwPort port, uint32_t cb) const;
    bool suits(TwPort port, const Operand* operand) const;

    void expect_math(const char* call, TwOperations operation, const Sources& sources, Remedy init);
    void expect_packer(const char* call, TwOperations operation, const Operand& out, Remedy init);
    void expect_start_up(const char* call, const Sources& sources, const Operand* out);
    void expect_ready(const char* call, Setting& thread, const char* thread_name, TwOperations operation, Remedy init);
    void expect_formats(const char* call, const Sources& sources);
    void expect_route(const char* call, TwOperations operation, const Operand& in);
    void report_format(const char* call, TwPort port, const Operand& operand, Remedy reconfig);
    bool is_first_report_here();
    void report_route(std::string message, std::string fix);
    void report(std::string message, std::string fix, const Call& earlier, std::string earlier_message);

    static constexpr uint64_t kAnything = ~uint64_t{0};

    Processor& processor_;
    bool started_ = false;
    bool uses_older_names_ = false;
    std::array<Setting, 3> formats_{{{kAnything}, {kAnything}, {kAnything}}};  // by TwPort
    Setting unpacker_;
    Setting math_;
    Setting packer_;
    uint32_t modes_ = 0;
    Call reduction_init_{};
    bool has_reduced_ = false;  // into what DST now holds
    bool has_packed_ = false;   // since the last operation
    uint32_t constants_ = 0;
    std::array<Call, 32> constants_spoiled_by_{};

    /// Tilizing and untilizing change how the unpacker addresses L1, and other inits do not change it back.
    struct LayoutChange {
        Call init{};
        const char* operation = nullptr;
        uint32_t in = 0;
        uint32_t out = TW_NO_CB;
    } layout_change_;

    std::unordered_set<const void*> reported_sites_;
};

}  // namespace tilework::compute
