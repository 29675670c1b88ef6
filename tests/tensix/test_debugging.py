"""What a kernel's author sees: the compiler's messages, DPRINT's hint, and gdb."""

import re
import sys
from pathlib import Path

import pytest
from support import run

TILEWORK = str(Path(sys.executable).with_name("tilework"))

# Runs a reader and a compute kernel on two cores, twice.
HOST = """
import sys, ttnn
with ttnn.manage_device(0) as device:
    cores = ttnn.CoreRangeSet([ttnn.CoreRange((0, 0), (1, 0))])
    configs = [ttnn.ReaderConfigDescriptor(), ttnn.ComputeConfigDescriptor()]
    cb = ttnn.CBDescriptor(4096, cores, [ttnn.CBFormatDescriptor(0, ttnn.bfloat16, 2048)])
    for turn in range(2):
        kernels = [
            ttnn.KernelDescriptor(path, core_ranges=cores, compile_time_args=[turn], config=config)
            for path, config in zip(sys.argv[1:], configs)
        ]
        ttnn.generic_op([ttnn.zeros([1, 8], ttnn.uint32, device=device)], ttnn.ProgramDescriptor(kernels, cbs=[cb]))
"""


@pytest.fixture
def write(tmp_path):
    def write_file(name, text):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write_file


def compiled(kernel, *options, kind="dataflow", **environment):
    return run(TILEWORK, "kernel", "--type", kind, *options, kernel, check=False, **environment)


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("void kernel_main() { get_arg_val<uint64_t>(0); }", "4 bytes each"),
        ('#include "broken.h"', "broken.h:1:"),
        ("#include <array>\nstd::array<void, 2> nothing;", "error:"),
        ("constexpr uint32_t n = get_compile_time_arg_val(3);", "constant expression"),
    ],
)
def test_an_error_opens_with_the_users_line(write, line, says):
    header = write("broken.h", "int broken = oops;")
    kernel = write("kernel.cpp", "int warned_of() {}\n" + line)
    first, *rest = compiled(kernel).stderr.removeprefix("tilework: ").splitlines()
    assert first.startswith(f"{header}:1:" if "broken" in line else f"{kernel}:{2 + line.count(chr(10))}:")
    assert says in first
    assert not any("warning" in one for one in rest)


def test_the_exception_opens_with_it_too(write):
    kernel = write("kernel.cpp", "\nvoid kernel_main() { get_arg_val<uint64_t>(0); }")
    assert re.search(f"^RuntimeError: {kernel}:2:", run(sys.executable, "-c", HOST, kernel, check=False).stderr, re.M)


def test_warnings_and_dprints_hint_are_shown_once(write):
    kernel = write(
        "kernel.cpp",
        """template <int N> int twice(int x) { if (x > N) return 2 * x; }
        static void unused_function() {}
        void kernel_main() {
            int unused_variable = 0;
            uint32_t address = (uint32_t)(uint32_t*)get_write_ptr(0), never_set;
            DPRINT_DATA1(DPRINT << twice<0>(3) + twice<1>(3) << ENDL());
            if (address == 1) cb_push_back(0, never_set);
            DPRINT("{}\\n", get_compile_time_arg_val(0));
        }""",
    )
    for _ in ("compiled", "cached"):
        said = run(sys.executable, "-c", HOST, kernel).stderr
        assert re.findall(r"kernel.cpp:(\d+):\d+: warning: .*\[(.*)\]", said) == [
            ("7", "-Wuninitialized"),
            ("1", "-Wreturn-type"),
        ]
        assert said.count("warning:") == 2
        assert said.count("TT_METAL_DPRINT_CORES") == 1
    assert "DPRINT_CORES" not in run(sys.executable, "-c", HOST, kernel, TT_METAL_DPRINT_CORES="5,5").stderr


def test_gdb_stops_at_each_line_and_follows_pointers_into_the_stopped_cores_l1(write):
    reader = write(
        "reader.cpp",
        """void kernel_main() {
            uint32_t address = get_write_ptr(0);
            auto* words = reinterpret_cast<volatile uint32_t*>(address);
            words[3] = 70 + get_absolute_logical_x();
            noc_async_read_barrier();
            DPRINT << "seen " << words[4] << ENDL();
            cb_push_back(0, 1);
        }""",
    )
    calls = [
        "init_sfpu(0, 0)",
        "cb_wait_front(0, 1)",
        "tile_regs_acquire()",
        "copy_tile(0, 0, 0)",
        "square_tile_init()",
    ]
    calls += ["square_tile(0)", "tile_regs_commit()", "tile_regs_wait()", "tile_regs_release()"]
    compute = write("compute.cpp", "void kernel_main() {\n" + "".join(f"{call};\n" for call in calls) + "}")
    lines = range(2, 2 + len(calls))
    commands = ["set breakpoint pending on", "break reader.cpp:5 if words[3] == 71", "run", "print words[3]"]
    commands += ["x/1wd address + 12", "set var words[4] = 123", "delete", *(f"tbreak compute.cpp:{i}" for i in lines)]
    commands += ["continue"] * (len(lines) + 1)
    options = [word for command in commands for word in ("-ex", command)]
    program = [sys.executable, "-c", HOST, reader, compute]
    said = run("gdb", "-nx", "-batch", *options, "--args", *program, TT_METAL_DPRINT_CORES="1,0").stdout
    assert re.search(r"^\$1 = 71\n0x\w+:\s+71$", said, re.M), said
    assert "seen 123" in said
    stops = re.findall(r"Temporary breakpoint \d+, kernel_main \(\) at \S*compute.cpp:(\d+)", said)
    assert sorted(map(int, stops)) == list(lines)


def test_a_long_run_of_stores_is_cut_into_blocks_that_compile_quickly(write):
    """The time to select a block's instructions grows with the square of its length."""
    body = "auto* word = (volatile uint32_t*)get_write_ptr(0); uint32_t n = *word;" + "*word = n; n = n * 3 + 1;" * 500
    kernel = write("long.cpp", f"void kernel_main() {{ {body} }}")
    flags = run(TILEWORK, "kernel", "--type", "dataflow", "--print-flags").stdout.splitlines()
    include = Path(next(flag for flag in flags if flag.startswith("-I"))[2:])
    plugin = f"-fpass-plugin={include.parent}/lib/tilework_pass.so"
    code = run("clang++-19", *flags, plugin, "-S", "-emit-llvm", "-o", "-", kernel).stdout
    blocks = [len(re.findall(r"^  [%a-z]", block, re.M)) for block in code.split("\n\n")]
    assert sum(blocks) > 1000
    assert max(blocks) < 300


@pytest.mark.parametrize(
    ("arch", "kind", "folder"),
    [
        ("wormhole_b0", "dataflow", "hw/inc/internal/tt-1xx/wormhole/noc"),
        ("blackhole", "compute", "hw/ckernels/blackhole/metal/llk_api/llk_sfpu"),
    ],
)
def test_a_tt_metal_tree_supplies_upstreams_include_folders_after_ours(write, tmp_path, arch, kind, folder):
    write(f"tt_metal/{folder}/mine.h", "constexpr int kMine = 3;")
    write("tt_metal/hw/inc/api/debug/dprint.h", "#error")
    write("tt_metal/hw/inc/api/theirs.h", '#include "mine.h"\n#include "api/debug/dprint.h"')
    kernel = write("kernels/kernel.cpp", '#include "api/theirs.h"\nstatic_assert(kMine == 3);\nvoid kernel_main() {}')
    assert compiled(kernel, kind=kind, TT_METAL_HOME=str(tmp_path), ARCH_NAME=arch).stderr == ""


def test_defines_may_take_arguments_and_may_replace_dst_accum_mode(write):
    kernel = write(
        "kernel.cpp", "#define ADD(n) +n\nstatic_assert(EACH(ADD) == 5 && DST_ACCUM_MODE);\nvoid kernel_main() {}"
    )
    assert compiled(kernel, "-DEACH(X)=X(2) X(3)", "-DDST_ACCUM_MODE=1", kind="compute").stderr == ""
