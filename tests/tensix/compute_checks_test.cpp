// What the compute engine tells a listener. Each test compiles one kernel, whose arguments choose a case.

#include <set>

#include "tensix/compute_harness.hpp"
#include "tilework/tensix/kernel_image.hpp"
#include "tilework/tensix/processor.hpp"

namespace tilework::test {
namespace {

using enum DataFormat;
using Kind = EngineMisuse::Kind;

struct Recorded {
    std::set<uint64_t> unwritten;
    std::vector<std::string> pack_lines;
    std::vector<std::pair<Kind, std::string>> misuses;
};

struct Recorder : LaunchListener {
    explicit Recorder(Recorded& into) : recorded(into) {}

    static std::string line_of(Processor& processor, const void* site) {
        const std::string place = processor.image().line_of(site, true);
        return place.substr(place.rfind(':') + 1);
    }
    static uint64_t address_in(const TileBytes& tile, size_t byte) {
        return tile.address + byte / tile.row_bytes * tile.stride + byte % tile.row_bytes;
    }

    Origin reads_tile(Processor&, const TileBytes& tile, bool, std::span<uint8_t> mask) override {
        for (size_t i = 0; i < mask.size(); ++i) {
            mask[i] = recorded.unwritten.contains(address_in(tile, i));
        }
        return std::ranges::count(mask, 1) != 0;
    }
    void packs_tile(Processor& processor, const TileBytes& tile, Origin origin,
                    std::span<const uint8_t> mask) override {
        if (origin != 0) {
            recorded.pack_lines.push_back(line_of(processor, processor.call_site()));
        }
        for (size_t i = 0; i < mask.size(); ++i) {
            recorded.unwritten.erase(address_in(tile, i));
            if (origin != 0 && mask[i] != 0) {
                recorded.unwritten.insert(address_in(tile, i));
            }
        }
    }
    Origin uses_clear_dst(Processor&, uint32_t) override { return 2; }
    void misuses_engine(Processor& processor, const EngineMisuse& misuse) override {
        recorded.misuses.emplace_back(misuse.kind,
                                      line_of(processor, misuse.site) + " " + misuse.message + "; " + misuse.fix);
    }

    Recorded& recorded;
};

struct RecordsLaunches : KernelListener {
    explicit RecordsLaunches(Recorded& into) : recorded(into) {}

    std::unique_ptr<LaunchListener> launch_started(std::span<const LaunchPlan> /*plans*/) override {
        return std::make_unique<Recorder>(recorded);
    }

    Recorded& recorded;
};

class ComputeChecks : public WithComputeKernel {
protected:
    ComputeChecks() { device_->state().add_listener(std::make_shared<RecordsLaunches>(heard_)); }

    /// `FIX(...)` runs only in the correct twin, and `BUG(...)` only in the faulty one.
    struct Mistake {
        std::string before;
        std::string at_fault;
        std::string after;
        std::string says;
    };

    void compile_cases(const std::vector<std::string>& cases) {
        std::string body = R"(
            const auto argument = get_arg_val<uint32_t>;
            #define FIX(...) if (argument(1)) { __VA_ARGS__; }
            #define BUG(...) if (!argument(1)) { __VA_ARGS__; }
            #define A tile_regs_acquire();
            #define C tile_regs_commit();
            #define W tile_regs_wait();
            #define P pack_tile(0, 3);
            #define R tile_regs_release();
            #define COPY copy_tile(0, 0, 0);
            switch (argument(0)) {)";
        for (size_t i = 0; i < cases.size(); ++i) {
            body += fmt::format("\ncase {}:\n#line 101\n{}; break;", i, cases[i]);
        }
        compute(body + "}", "#include \"api/compute/reduce.h\"");
    }

    void run_case(uint32_t which, bool fixed = false) {
        program_.kernels[0].runtime_args[{0, 0}] = {which, fixed};
        run();
    }

    void check(Kind kind, const std::string& start, const std::vector<Mistake>& mistakes) {
        for (const uint8_t cb : {0, 1, 3}) {
            place(cb, Float16_b, 4);
        }
        place(2, Float32, 4);
        std::vector<std::string> cases;
        for (const Mistake& one : mistakes) {
            cases.push_back(start + one.before + "\n" + one.at_fault + "\n" + one.after);
        }
        compile_cases(cases);
        for (uint32_t i = 0; i < mistakes.size(); ++i) {
            SCOPED_TRACE(cases[i]);
            heard_ = {};
            run_case(i, true);
            EXPECT_THAT(heard_.misuses, testing::IsEmpty());
            try {
                run_case(i);
            } catch (const std::runtime_error& error) {
                EXPECT_THAT(error.what(), testing::HasSubstr("DST"));
            }
            EXPECT_THAT(heard_.misuses,
                        testing::ElementsAre(testing::Pair(
                            kind, testing::AllOf(testing::StartsWith("102 "), testing::HasSubstr(mistakes[i].says)))));
        }
    }

    Recorded heard_;
};

TEST_F(ComputeChecks, NamesTheMissingInitOrReconfig) {
    check(
        Kind::StaleFormat, "",
        {{"FIX(compute_kernel_hw_startup(0, 3)) copy_init(0);", "STEP(COPY)", "STEP(COPY)",
          "compute_kernel_hw_startup(0, out_cb)"},
         {"binary_op_init_common(0, 1, 3); FIX(add_tiles_init(0, 1))", "STEP(add_tiles(0, 1, 0, 0, 0))", "",
          "add_tiles runs without its init; call add_tiles_init(0, 1)"},
         {"mm_init(0, 1, 3); FIX(add_tiles_init(0, 1))", "STEP(add_tiles(0, 1, 0, 0, 0))", "", "by mm_init"},
         {"compute_kernel_hw_startup(0, 1, 3); add_init(0, 1); FIX(mul_init(0, 1))", "STEP(mul_tiles(0, 1, 0, 0, 0))",
          "", "call mul_init(0, 1)"},
         {"init_bcast<ELWSUB, ROW>(0, 1, 3); FIX(sub_bcast_cols_init_short(0, 1))",
          "STEP(sub_tiles_bcast<COL>(0, 1, 0, 0, 0))", "", "call sub_bcast_cols_init_short(0, 1)"},
         {"init_sfpu(0, 3); reduce_init<SUM, REDUCE_ROW>(0, 1, 3); reduce_uninit(); FIX(copy_tile_init(0))",
          "STEP(COPY)", "", "by reduce_init; call copy_tile_init(0)"},
         {"init_sfpu(0, 3); FIX(transpose_wh_init_short(0))", "STEP(transpose_wh_tile(0, 0, 0))", "", "the unpacker"},
         {"init_sfpu(0, 3); FIX(binary_dest_reuse_tiles_init<ELWADD, EltwiseBinaryReuseDestType::DEST_TO_SRCA>(0))",
          "STEP(binary_dest_reuse_tiles<ELWADD, EltwiseBinaryReuseDestType::DEST_TO_SRCA>(0, 0, 0))", "",
          "DEST_TO_SRCA>(0)"},
         {"init_sfpu(0, 3); FIX(reconfig_data_format_srca(0, 2))", "STEP(copy_tile(2, 0, 0))", "",
          "reconfig_data_format_srca(2)"},
         {"init_sfpu(2, 3); BUG(copy_tile_to_dst_init_short_with_dt(1, 0)) FIX(copy_tile_to_dst_init_short_with_dt(2, "
          "0))",
          "STEP(COPY)", "", "Float32"},
         {"init_sfpu(0, 2); FIX(pack_reconfig_data_format(3))", "STEP(COPY)", "", "pack_reconfig_data_format(3)"},
         {"BUG(compute_kernel_hw_startup(0, 2, 3)) FIX(compute_kernel_hw_startup<SrcOrder::Reverse>(0, 2, 3)) "
          "matmul_init(0, 2);",
          "STEP(matmul_tiles(0, 2, 0, 0, 0))", "", "reconfig_data_format(2, 0)"},
         {"mm_init(0, 2, 3); FIX(mm_init_short_with_dt(0, 1, 2))", "STEP(matmul_tiles(0, 1, 0, 0, 0))", "", "SrcA"},
         {"mm_init(0, 1, 3); FIX(mm_block_init_short(0, 1, 0, 1, 2, 1))",
          "STEP(matmul_block(0, 1, 0, 0, 0, 0, 1, 2, 1))", "", "call mm_block_init_short(0, 1, false, 1, 2, 1)"},
         {"mm_block_init(0, 1, 3, 0, 2, 2, 1); FIX(mm_init_short(0, 1))", "STEP(matmul_tiles(0, 1, 0, 0, 0))", "",
          "by mm_block_init"},
         {"mm_block_init(0, 1, 3, 0, 2, 1, 1); FIX(mm_block_init_short(0, 1, 0, 3, 2, 1))",
          "STEP(matmul_block(0, 1, 0, 0, 0, 0, 2, 2, 1))", "", "the math thread"},
         {"tilize_init(0, 1, 3); tilize_block(0, 1, 3); FIX(tilize_uninit(0, 3)) copy_tile_init(0);", "STEP(COPY)", "",
          "tilize_uninit(0, 3)"},
         {"pack_untilize_init<1>(0, 3); pack_untilize_block<1>(0, 1, 3); FIX(pack_untilize_uninit(3))", "STEP(COPY)",
          "", "pack_untilize_uninit(3)"},
         {"init_sfpu(0, 3); FIX(exp_tile_init())", "STEP(COPY relu_tile(0); exp_tile(0))", "", "call exp_tile_init()"},
         {"init_sfpu(0, 3); log_tile_init(); exp_tile_init(); FIX(log_tile_init()) tanh_tile_init();",
          "STEP(COPY log_tile(0))", "", "after exp_tile_init replaced"}});
}

TEST_F(ComputeChecks, NamesTheBrokenHandshake) {
    check(Kind::DstProtocol, "init_sfpu(0, 3);",
          {{"FIX(A)", "COPY", "C W P R", "without having acquired"},
           {"A COPY BUG(C)", "abs_tile(0);", "FIX(C) W P R", "after DST was committed"},
           {"FIX(A)", "dst_reg[0] = 1.0F;", "C W P R", "without having acquired"},
           {"A COPY C", "BUG(C)", "W P R", "committed without"},
           {"A COPY C FIX(W)", "P", "R", "without waiting"},
           {"A COPY FIX(C) W", "P", "R A COPY C W P R", "never commits"},
           {"A COPY C FIX(W)", "R", "", "released without a wait"},
           {"A COPY", "BUG(A)", "C W P R", "acquired again"},
           {"A", "BUG(A)", "COPY C W P R", "acquired again"},
           {"A COPY C W P FIX(R) A COPY C", "W", "P R", "without having released"},
           {"A COPY C", "W", "P FIX(R)", "never releases"},
           {"A COPY", "C", "FIX(W P R)", "never takes it"},
           {"", "A", "FIX(C W R)", "never committed"},
           {"acquire_dst(); COPY", "P", "FIX(release_dst())", "never commits"},
           {"A COPY", "BUG(copy_tile(0, 0, 8))", "C W P R", "holds 8 tiles"},
           // The habits of upstream's kernels come first, and pass.
           {"A W COPY W P C R release_dst(); A A COPY C W P R C W R A COPY C A COPY C W P R W P R", "BUG(R)", "",
            "released without a wait"}});
}

TEST_F(ComputeChecks, CarriesUnwrittenElements) {
    // Buffer 0 lacks the element (3, 20). Buffer 1 has ones, but zeros in column 20. Buffer 2 has only its first row.
    input(0, [](auto, auto) { return 1; });
    input(1, [](auto, auto c) { return c != 20; });
    input(2, [](auto, auto) { return 1; });
    place(kOut, Float32, 1);
    place(4, Bfp8_b, 1);
    place(5, Float16_b, 1);
    const Matrix none = [](auto, auto) { return false; };
    const Matrix all = [](auto, auto) { return true; };
    const Matrix same = [](auto r, auto c) { return r == 3 && c == 20; };
    const std::vector<std::pair<std::string, Matrix>> cases{
        {"STEP(COPY exp_tile(0); tanhshrink_tile(0); add_unary_tile(0, 1))", same},
        {"STEP(transpose_wh_tile(0, 0, 0))", [&](auto r, auto c) { return same(c, r); }},
        {"STEP(add_tiles(1, 0, 0, 0, 0))", same},
        {"STEP(mul_tiles(0, 1, 0, 0, 0))", none},
        {"STEP(add_tiles_bcast_rows(1, 2, 0, 0, 0))", none},
        {"STEP(add_tiles_bcast_cols(1, 2, 0, 0, 0))", [](auto r, auto) { return r != 0; }},
        {"STEP(matmul_tiles(0, 1, 0, 0, 0))", [](auto r, auto c) { return r == 3 && c != 20; }},
        {"STEP(matmul_tiles(0, 1, 0, 0, 0, true))", none},
        {"STEP(matmul_tiles(1, 0, 0, 0, 0))", [](auto, auto c) { return c == 20; }},
        {"STEP(reduce_tile<SUM, REDUCE_ROW>(0, 1, 0, 0, 0))", none},
        {"STEP(reduce_tile<SUM, REDUCE_COL>(0, 1, 0, 0, 0))", [](auto r, auto c) { return r == 0 && c == 20; }},
        {"STEP(reduce_tile<MAX, REDUCE_ROW>(1, 2, 0, 0, 0))",
         [](auto r, auto c) { return r == 16 ? c < 16 : r > 16 && c == 0; }},
        {"reduce_init<SUM, REDUCE_COL>(0, 1, 3); STEP(copy_tile(2, 0, 0))", none},
        {"STEP(COPY copy_tile(1, 0, 1); mask_tile(0, 1))", none},
        {"STEP(COPY copy_tile(1, 0, 1); where_tile(1, 1, 0, 0))", same},
        {"STEP(COPY copy_tile(1, 0, 1); where_tile(1, 0, 1, 0))", none},
        {"STEP(COPY copy_tile(1, 0, 1); sub_binary_tile(1, 0, 0))", same},
        {"STEP(COPY fill_tile(0, 1))", none},
        {"STEP(COPY dst_reg[8] = 1.0F)", none},
        {"STEP(COPY dst_reg[9] = 1.0F)", same},
        {"STEP()", all},
        {"STEP(exp_tile(0))", all},
        {"STEP(copy_tile(1, 0, 1); add_binary_tile(0, 1))", none},
        {"STEP(COPY) pack_reconfig_l1_acc(1); A copy_tile(1, 0, 0); C W pack_tile<true>(0, 3, 0); R", same},
        {"A COPY C W pack_tile(0, 4); R STEP(copy_tile(4, 0, 0))", same},
        {"untilize_block(0, 1, 5); tilize_block(5, 1, 3)", same},
        {"cb_push_back(3, 1); cb_wait_front(3, 1); cb_reserve_back(3, 1); STEP(COPY)\ncb_pop_front(3, 1)", same}};
    std::vector<std::string> code(cases.size());
    std::ranges::transform(cases, code.begin(), [](const auto& one) { return one.first; });
    compile_cases(code);
    for (uint32_t which = 0; which < cases.size(); ++which) {
        heard_ = {};
        heard_.unwritten.insert(address_of(0) + 2 * position(0, 3, 20));
        for (uint32_t i = 32; i < 1024; ++i) {
            heard_.unwritten.insert(address_of(2) + 2 * position(0, i / 32, i % 32) + 1);
        }
        run_case(which);
        for (uint32_t i = 0; i < 1024; ++i) {
            set(kOut, i, heard_.unwritten.contains(address_of(kOut) + 4 * i));
        }
        EXPECT_TRUE(holds(0, cases[which].second)) << code[which];
    }
    EXPECT_THAT(heard_.pack_lines, testing::ElementsAre("101")) << "a queued pack keeps its own line";
}

}  // namespace
}  // namespace tilework::test
