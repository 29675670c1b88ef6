// How C++ written for a core's RISC-V processors behaves here, and what is said when it goes wrong.

#include <unistd.h>

#include <csignal>
#include <fstream>
#include <thread>

#include "tensix/harness.hpp"

namespace tilework::test {
namespace {

using testing::ElementsAre;
using enum ProcessorKind;
using Kernels = WithProgram;

TEST_F(Kernels, PointersKeepTheirDeviceValues) {
    add_kernel(DataMovement0, R"(
        struct Pair { uint32_t a, b; };
        __attribute__((noinline)) void put(uint32_t* where, uint32_t value) { *where = value; }
        __attribute__((noinline)) uint32_t add(Pair pair) { return pair.a + pair.b; }
        void kernel_main() {
            uint32_t* out = (uint32_t*)get_arg_val<uint32_t>(0);
            uint32_t local = 0;
            put(&local, 5);
            put(out, local);
            out[1] = (uint32_t)(out + 1) - SCRATCH;
            uint32_t* either = out[0] == 5 ? out + 2 : &local;
            *either = add(*(Pair*)out);
            memcpy(out + 3, out, get_arg_val<uint32_t>(1));
            out[5] = memcmp(out, out + 3, get_arg_val<uint32_t>(1)) == 0;
            __atomic_fetch_add(out + 5, 10, __ATOMIC_SEQ_CST);
            *(uint32_t*)0 = 77;
            out[6] = *(volatile uint32_t*)(out[1] - 4);
            out[7] = (char)255;
            for (uint32_t i = 0; i < 1000; ++i) out[100 + i] = i * local;
        })")
        .runtime_args[{0, 0}] = {kScratch, 8};
    run();
    EXPECT_THAT(words(8), ElementsAre(5, 4, 9, 5, 4, 11, 77, 255));
    EXPECT_EQ(l1()[1099], 4995U);
}

TEST_F(Kernels, EachProcessorHasItsOwnFreshGlobals) {
    add_kernel(DataMovement0, R"(
        uint32_t counts[3] = {1, 2, 3};
        uint32_t constructed = get_absolute_logical_x() + 10;
        uint32_t next() { static uint32_t calls = constructed; return ++calls; }
        void kernel_main() {
            counts[1] += next();
            riscv_wait(1);
            ((uint32_t*)SCRATCH)[0] = counts[get_compile_time_arg_val(0)] + next() + get_named_compile_time_arg_val("a\"b");
        })",
               {{0, 0}, {1, 0}})
        .source.compile_args = {1};
    program_.kernels[0].source.named_compile_args["a\"b"] = 100;
    for (int launch = 0; launch < 2; ++launch) {
        run();
        EXPECT_EQ(words(1, {0, 0})[0], 2U + 11 + 12 + 100);
        EXPECT_EQ(words(1, {1, 0})[0], 2U + 12 + 13 + 100);
    }
}

TEST_F(Kernels, DivisionNeverTraps) {
    add_kernel(DataMovement0, R"(void kernel_main() {
        int32_t zero = get_arg_val<int32_t>(0), least = get_arg_val<int32_t>(1), *out = (int32_t*)SCRATCH;
        out[0] = 7 / zero; out[1] = 7 % zero; out[2] = 7u / (uint32_t)zero; out[3] = least / (zero - 1); out[4] = least % (zero - 1);
        asm volatile("fence" ::: "memory");
    })")
        .runtime_args[{0, 0}] = {0, 0x80000000};
    run();
    EXPECT_THAT(words(5), ElementsAre(~0U, 7, ~0U, 0x80000000, 0));
}

TEST_F(Kernels, AMissingArgumentThatIsNeverUsedIsHarmless) {
    add_kernel(DataMovement0, R"(void kernel_main() {
        uint32_t unused = get_arg_val<uint32_t>(1) + get_common_arg_val<uint32_t>(0);
        *(uint32_t*)SCRATCH = get_arg_val<uint32_t>(0);
    })")
        .runtime_args[{0, 0}] = {42};
    run();
    EXPECT_EQ(words(1)[0], 42U);
}

TEST_F(Kernels, MistakesNameKernelCoreAndLineAndLeaveTheDeviceUsable) {
    const std::vector<std::pair<std::string, std::string>> mistakes{
        {"*(volatile uint32_t*)0x300000 = 1;", "wild pointer: the address 0x300000"},
        {"memset((void*)0xFFB00000, 0, n * 100);", "wild pointer"},
        {"noc_async_read(get_noc_addr(40, 3, 0), SCRATCH, 4);", "bad NoC coordinate: (40, 3)"},
        {"noc_async_read(get_noc_addr(1, 0, 0), SCRATCH, 4);", "(1, 1) on e150"},
        {"noc_async_write(SCRATCH, get_noc_addr(1499130), 8);", "do not lie in the L1"},
        {"*(uint32_t*)SCRATCH = get_arg_val<uint32_t>(3);", "runtime argument 3, but the host set 1"},
        {"cb_push_back(5, 1);", "circular buffer 5"},
        {"ASSERT(n == 0);", "ASSERT(n == 0) does not hold"},
        {"volatile char large[1 << 20]; large[n] = 1;", "stack overflow"},
    };
    std::string text = "void kernel_main() {";
    std::string functions;
    for (size_t i = 0; i < mistakes.size(); ++i) {
        functions +=
            fmt::format("__attribute__((noinline)) void mistake{}(uint32_t n) {{ {} }}\n", i, mistakes[i].first);
        text += fmt::format("if (get_arg_val<uint32_t>(0) == {0} + 1) mistake{0}(get_arg_val<uint32_t>(0));", i);
    }
    add_kernel(DataMovement0, functions + text + "*(uint32_t*)SCRATCH = 42; }", CoreCoord(2, 1));
    for (uint32_t i = 0; i < mistakes.size(); ++i) {
        program_.kernels[0].runtime_args[{2, 1}] = {i + 1};
        EXPECT_THAT([&] { run(); },
                    Refuses("core (2, 1)", fmt::format("kernel_from_string.cpp:{}:", i + 1), mistakes[i].second));
    }
    program_.kernels[0].runtime_args[{2, 1}] = {0};
    run();
    EXPECT_EQ(words(1, {2, 1})[0], 42U);
}

TEST_F(Kernels, WhatDoesNotCompileSaysWhereAndWhy) {
    for (const auto& [text, why] : std::vector<std::pair<std::string, std::string>>{
             {"void kernel_main() {\n  oops();\n}",
              "kernel_from_string.cpp:2:3: error: use of undeclared identifier 'oops'"},
             {"void other() {}", "defines no 'void kernel_main()'"},
             {"constexpr auto a = get_compile_time_arg_val(0); void kernel_main() {}",
              "too_few_compile_time_arguments"},
             {"void kernel_main() { asm volatile(\"csrr x1, 0xc00\"); }", "does not emulate the RISC-V assembly 'csrr"},
             {"#include \"ethernet/dataflow_api.h\"", "does not emulate Ethernet"},
             {"void missing(); void kernel_main() { missing(); }", "missing"}}) {
        program_ = {};
        add_kernel(DataMovement0, text);
        EXPECT_THAT([&] { run(); }, Refuses(why));
    }
    EXPECT_THAT([] { find_kernel_file("no/such.cpp"); },
                Refuses("doesn't exist", (std::filesystem::current_path() / "no/such.cpp").string()));
}

TEST_F(Kernels, FilesWorkAsPeopleSaveThemAndAChangedHeaderRecompiles) {
    const auto folder = std::filesystem::temp_directory_path() / fmt::format("a \"kernel's\" #folder $x {}", getpid());
    std::filesystem::create_directories(folder);
    std::ofstream(folder / "my kernel.cpp") << "\xEF\xBB\xBF#include \"value.h\"\r\nvoid kernel_main() {\r\n  "
                                               "*(uint32_t*)SCRATCH = kValue + sizeof(TEXT);\r\n}";
    for (const uint32_t value : {100U, 200U, 100U}) {
        std::ofstream(folder / "value.h") << "constexpr uint32_t kValue = " << value << ";\r\n";
        program_ = {};
        KernelSource& source = add_kernel(DataMovement0, "").source;
        source.file = find_kernel_file(folder / "my kernel.cpp");
        source.defines["TEXT"] = R"("a 'b' $c")";
        run();
        EXPECT_EQ(words(1)[0], value + 9);
    }
    std::filesystem::remove_all(folder);
}

TEST_F(Kernels, RepeatedCtrlCStopsAnEndlessOne) {
    add_kernel(DataMovement0,
               "void kernel_main() {\n\nfor (uint32_t i = 1;; i = i * 3 + 2) *(volatile uint32_t*)SCRATCH = i;\n}");
    const auto before = std::signal(SIGINT, [](int) {});
    std::jthread user([](const std::stop_token& ended) {
        while (!ended.stop_requested()) {
            raise(SIGINT);
            std::this_thread::sleep_for(std::chrono::milliseconds(50));
        }
    });
    EXPECT_THAT([&] { run(); }, Refuses("interrupted", "kernel_from_string.cpp:3"));
    user.request_stop();
    user.join();
    std::signal(SIGINT, before);
}

TEST_F(Kernels, PrintInBothFormsOnTheCoresAskedFor) {
    add_cb(0, DataFormat::Float32, 1, {{0, 0}, {1, 0}});
    add_kernel(DataMovement1, R"(void kernel_main() {
        for (uint32_t i = 0; i < 1024; ++i) ((float*)get_read_ptr(0))[i] = i;
        DPRINT << "n=" << -3 << ' ' << HEX() << 255u << DEC() << " " << BF16(0x3FC0);
        DPRINT << SETW(6) << FIXED() << SETPRECISION(2) << 0.125f << SETW(0) << DEFAULTFLOAT() << SETPRECISION(6) << ENDL();
        DPRINT("{1} {0:#x} {{}} {2:.1f} {3}\n", 16, "text", 2.25f, 0.1f);
        DPRINT_DATA0("not here\n");
        DPRINT_DATA1("{} and {}\n", 1, "two");
        DPRINT_DATA1(DPRINT << TSLICE(0, 0, SliceRange::hw0_32_16()));
        DPRINT << "unfinished";
    })",
               {{0, 0}, {1, 0}});
    const ScopedVariable cores("TT_METAL_DPRINT_CORES", "1,0");
    compile_program(program_, device_->chip_spec());
    testing::internal::CaptureStdout();
    EXPECT_NO_THROW(run());
    std::string expected;
    for (const char* line :
         {"n=-3 ff 1.5  0.12", "text 0x10 {} 2.2 0.1", "1 and two", "0 256", "512 768", "unfinished"}) {
        expected += fmt::format("0:(x=1,y=0):NC: {}\n", line);
    }
    EXPECT_EQ(testing::internal::GetCapturedStdout(), expected);
}

}  // namespace
}  // namespace tilework::test
