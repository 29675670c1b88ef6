"""Kernels from outside the test process: the command, a host whose heap lies low, and gdb."""

import sys
from pathlib import Path

import pytest
from support import run
from support.kernels import program_of

import ttnn

TILEWORK = str(Path(sys.executable).with_name("tilework"))

HOST = """
#include <tt-metalium/host_api.hpp>
using namespace tt::tt_metal;
int main(int, char** argv) {
    IDevice* device = CreateDevice(0);
    Program program = CreateProgram();
    const CoreCoord core(0, 0);
    CircularBufferConfig tiles(4096, {{0, tt::DataFormat::Float32}});
    CreateCircularBuffer(program, core, tiles.set_page_size(0, 4096));
    CreateKernel(program, argv[1], core, WriterDataMovementConfig());
    CreateKernel(program, argv[2], core, ReaderDataMovementConfig());
    CreateKernel(program, argv[3], core, ComputeConfig{});
    EnqueueProgram(device->command_queue(), program, true);
}
"""
WAITER = """void kernel_main() {
    noc_semaphore_wait((volatile uint32_t*)0xE0000, 0);
    while (!cb_pages_available_at_front(0, 1)) {}
    DPRINT << (uint32_t)get_noc_addr_from_bank_id<true>(1, 5) << ENDL();
}"""
FILLER = """uint32_t first = 7;
void kernel_main() {
    for (uint32_t i = 0; i < 1024; ++i) ((float*)get_write_ptr(0))[i] = first + i;
    cb_push_back(0, 1);
}"""
COMPUTE = """#include "compute_kernel_api/tile_move_copy.h"
void kernel_main() {
    uint32_t slot = 2;
    cb_wait_front(0, 1);
    tile_regs_acquire();
    copy_tile_init(0);
    copy_tile(0, 0, slot);
    tile_regs_commit();
}"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("program")
    sources = {"host.cpp": HOST, "waiter.cpp": WAITER, "filler.cpp": FILLER, "compute.cpp": COMPUTE}
    for name, text in sources.items():
        (folder / name).write_text(text)
    run(TILEWORK, "c++", "-no-pie", folder / "host.cpp", "-o", folder / "host")
    return [folder / "host", *(folder / name for name in list(sources)[1:])]


@pytest.mark.parametrize("limit", ["unlimited", "20000000"])
def test_a_host_with_a_low_heap_and_limited_address_space(program, limit):
    result = run("sh", "-c", f'ulimit -v {limit} && exec "$@"', "sh", *program, TT_METAL_DPRINT_CORES="all")
    assert result.stdout == f"0:(x=0,y=0):BR: {2**30 + 5}\n"


def test_every_way_to_the_heap_works_above_a_low_one_or_is_refused(program, tmp_path):
    kernel = tmp_path / "heap.cpp"
    kernel.write_text("""#include <cstdlib>
#include <new>
struct alignas(64) Wide { uint32_t word; };
void kernel_main() {
    Wide* wide = new Wide;
    volatile uint32_t* blocks[] = {(uint32_t*)calloc(2000, 4) + 1999, new (std::nothrow) uint32_t[2], &wide->word};
    for (volatile uint32_t* block : blocks) {
        *block = 7;
        DPRINT << *block << " " << (uint32_t)((uint64_t)block >> 32 != 0) << ENDL();
    }
    delete wide;
}""")
    assert run(program[0], kernel, *program[2:], TT_METAL_DPRINT_CORES="all").stdout == "0:(x=0,y=0):BR: 7 1\n" * 3
    kernel.write_text("#include <cstdlib>\nvoid kernel_main() { free(realloc(malloc(4), 8)); }")
    refused = run(TILEWORK, "kernel", "--type", "dataflow", kernel, check=False)
    assert "heap.cpp:2:27: error: Tilework does not emulate realloc" in refused.stderr


def test_a_host_that_ignores_its_children_still_gets_the_compilers_message(tmp_path):
    (kernel := tmp_path / "kernel.cpp").write_text("void kernel_main() { oops; }")
    refused = run("env", "--ignore-signal=CHLD", TILEWORK, "kernel", "--type", "dataflow", kernel, check=False)
    assert "undeclared identifier 'oops'" in refused.stderr


def test_a_path_that_clangs_list_of_inputs_cannot_spell_compiles_and_is_never_stale(tmp_path):
    (kernel := tmp_path / "a\\b.cpp").write_text("void kernel_main() {}")
    run(TILEWORK, "kernel", "--type", "dataflow", kernel)
    kernel.write_text("void kernel_main() { oops; }")
    assert "'oops'" in run(TILEWORK, "kernel", "--type", "dataflow", kernel, check=False).stderr


def test_gdb_stops_in_a_kernel_and_shows_its_core(program):
    (script,) = (line[17:] for line in run(TILEWORK, "info").stdout.splitlines() if line.startswith("gdb commands"))
    commands = ["break compute.cpp:8", "run", "print slot", "tilework-fibers", "tilework-cb 0", "tilework-dst 2"]
    options = [word for command in commands for word in ("-ex", command)]
    text = " ".join(run("gdb", "-nx", "-batch", "-x", script, *options, "--args", *program).stdout.split())
    for expected in ("$1 = 2", "* compute.cpp on core (0, 0)", "waiter.cpp on core (0, 0)", "1 of 1 pages of 4096 B"):
        assert expected in text
    assert text.count("7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 263 264") == 2


def test_kernel_command_takes_named_arguments(tmp_path):
    kernel = tmp_path / "kernel.cpp"
    kernel.write_text(
        """static_assert(get_named_compile_time_arg_val("a") == 1 && get_named_compile_time_arg_val("b") == 255);
        void kernel_main() {}"""
    )
    command = [TILEWORK, "kernel", "--type", "dataflow", "--named-args"]
    run(*command, "a=1,b=0xff", kernel)
    assert "static assertion" in run(*command, "a=1,b=2", kernel, check=False).stderr
    assert "'a' twice" in run(*command, "a=1,a=2", kernel, check=False).stderr
    for bad in ("a", "a=", "=1", "a=-1", "a=1x", "a=4294967296"):
        assert f"not '{bad}'" in run(*command, bad, kernel, check=False).stderr


@pytest.mark.parametrize("kind", ["dataflow", "compute"])
def test_either_kind_of_kernel_may_include_the_engines_names(tmp_path, kind):
    (tmp_path / "kernel.cpp").write_text(
        """#include "ckernel.h"
        #include "ckernel_defs.h"
        #include "llk_defs.h"
        void kernel_main() {
            cb_wait_front(0, ckernel::PoolType::AVG);
            ckernel::mailbox_write(ckernel::ThreadId::MathThreadId, ckernel::load_blocking((volatile uint32_t*)64));
            cb_pop_front(0, 1);
        }"""
    )
    assert run(TILEWORK, "kernel", "--type", kind, tmp_path / "kernel.cpp", check=False).stderr == ""


def test_custom_sfpi_headers_are_found_in_a_tt_metal_tree_but_do_not_replace_the_api(tmp_path):
    folder = tmp_path / "tt_metal/hw/ckernels/wormhole_b0/metal/llk_api"
    (folder / "experimental").mkdir(parents=True)
    (folder / "experimental/mine.h").write_text('#include "sfpi.h"\nconstexpr int kMine = 3;')
    (folder / "sfpi.h").write_text("#error")
    kernel = tmp_path / "kernel.cpp"
    kernel.write_text('#include "experimental/mine.h"\nstatic_assert(kMine == 3);\nvoid kernel_main() {}')
    assert run(TILEWORK, "kernel", "--type", "compute", kernel, check=False, TT_METAL_HOME=str(tmp_path)).stderr == ""


def test_kernel_command(tmp_path):
    (tmp_path / "include").mkdir()
    (tmp_path / "include/limit.h").write_text("constexpr uint32_t kLimit = LIMIT;")
    kernel = tmp_path / "kernel.cpp"
    kernel.write_text('#include "limit.h"\nstatic_assert(get_compile_time_arg_val(1) < kLimit);\nvoid kernel_main() {}')
    command = [TILEWORK, "kernel", "--type", "dataflow", "-DLIMIT=5", f"-I{tmp_path}/include"]
    run(*command, "--args", "9,4", kernel)
    refused = run(*command, "--args", "9,5", kernel, check=False)
    assert (refused.returncode, f"{kernel}:2:15: error: static assertion" in refused.stderr) == (2, True)

    flags = run(*command, "--args", "9,4", "--print-flags").stdout.splitlines()
    run("clang++-19", *flags, "-fsyntax-only", kernel)
    bare = run(*command, kernel, check=False, PATH="/nowhere", HOME="/nowhere", CONDA_PREFIX="")
    assert "apt-get install clang-19" in bare.stderr


@pytest.mark.parametrize(
    ("options", "cause"), [("size=64k", "No space left on device"), ("ro", "Read-only file system")]
)
def test_a_cache_that_cannot_be_written_is_named(tmp_path, options, cause):
    (tmp_path / "empty.cpp").write_text("void kernel_main() {}")
    (cache := tmp_path / "cache").mkdir()
    mounted = [
        "unshare",
        "--map-root-user",
        "--mount",
        "sh",
        "-c",
        f'mount -t tmpfs -o {options} none "$0" && "$@"',
        cache,
    ]
    if run(*mounted, "true", check=False).returncode:
        pytest.skip("this user cannot mount a file system")
    result = run(
        *mounted,
        TILEWORK,
        "kernel",
        "--type",
        "dataflow",
        tmp_path / "empty.cpp",
        check=False,
        TILEWORK_CACHE=str(cache),
    )
    assert result.returncode == 2
    assert result.stderr.endswith(f"the cache folder {cache}/kernels: {cause}. TILEWORK_CACHE chooses another\n")


def test_a_metal_2_kernel_compiles_alone_once_its_names_are_bound(tmp_path):
    (tmp_path / "push.h").write_text("inline void push() { DataflowBuffer(dfb::hidden).push_back(1); }")
    (tmp_path / "named.cpp").write_text("""#include "api/dataflow/dataflow_buffer.h"
#include "experimental/kernel_args.h"
#include "push.h"
void kernel_main() { DataflowBuffer(dfb::in).wait_front(get_arg(args::tiles)); push(); }""")
    command = [TILEWORK, "kernel", "--type", "dataflow", "--metal2", str(tmp_path / "named.cpp")]
    assert "hidden" in run(*command, check=False).stderr
    run(*command, "--bind", "dfb::hidden")


def test_a_kernel_finds_headers_in_its_include_paths(device, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere/answer.h").write_text("4242")
    words = ttnn.zeros([1, 8], ttnn.uint32, device=device, memory_config=ttnn.L1_MEMORY_CONFIG)
    program = program_of(tmp_path, [words, words], reader='WORDS(out_address)[3] =\n#include "answer.h"\n;')
    with pytest.raises(RuntimeError, match=r"answer\.h"):
        ttnn.generic_op([words, words], program)
    program.kernels[0].compiler_include_paths = [tmp_path / "elsewhere"]
    assert ttnn.generic_op([words, words], program).to_list() == [[0, 0, 0, 4242, 0, 0, 0, 0]]
