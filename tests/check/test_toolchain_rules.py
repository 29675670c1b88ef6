"""What a card's compiler, loader or unpacker refuses, each beside its twin.

The verdicts are the real stack's: ttnn 0.81.1 with the SFPI 7.87 compiler, and ttsim for the unpacker.
"""

import pytest
from support.kernels import CONFIGS, TILE_BYTES, assert_caught, empty_tiles, findings_of, row_of

import tilework
import ttnn


def launch(device, config, *texts, **more):
    kernels = [
        ttnn.KernelDescriptor(
            text, ttnn.KernelDescriptor.SourceType.SOURCE_CODE, row_of(1), config=CONFIGS[role], **more
        )
        for role, text in zip(config.split(), texts, strict=True)
    ]
    cbs = [ttnn.CBDescriptor(TILE_BYTES, row_of(1), [ttnn.CBFormatDescriptor(0, ttnn.bfloat16, TILE_BYTES)])]
    ttnn.generic_op([empty_tiles(device, 1)] * 2, ttnn.ProgramDescriptor(kernels, cbs=cbs))


def never_run(statements):
    return f"void kernel_main() {{ if (*(volatile uint32_t*)MEM_ZEROS_BASE != 0) {{\n{statements}\n}} }}"


def including(*paths):
    return "".join(f'#include "{path}.h"\n' for path in paths)


RSQRT = never_run("copy_tile(0, 0, 0); tile_regs_commit();\nrsqrt_tile_init();\nrsqrt_tile(0);")


def test_a_missing_include_is_one_finding_that_names_the_header(device):
    text = including("api/compute/tile_move_copy", "api/compute/common", "sfpi") + RSQRT
    launch(device, "compute", text)
    (finding,) = findings_of(lambda: launch(device, "compute", text))
    assert (finding.kind, finding.line, finding.text) == ("card-refuses", 6, "rsqrt_tile_init();")
    assert finding.fix == 'add #include "api/compute/eltwise_unary/rsqrt.h"'


@pytest.mark.parametrize(
    "top",
    [
        # The first of these includes the headers of copy_tile and tile_regs_commit.
        including("api/compute/eltwise_unary/eltwise_unary", "api/compute/eltwise_unary/rsqrt"),
        including("compute_kernel_api/tile_move_copy"),
        including("api/compute/eltwise_unary/eltwise_unary") + "#define rsqrt_tile(dst)\nvoid rsqrt_tile_init(int) {}\n"
        "#define rsqrt_tile_init() rsqrt_tile_init(0)\n",
    ],
    ids=["through another header", "of an older release", "the user's own"],
)
def test_a_name_that_is_declared(device, top):
    assert findings_of(lambda: launch(device, "compute", top + RSQRT)) == []


def test_a_data_movement_class_needs_its_header_and_a_function_none(device):
    body = never_run("noc_async_read_barrier();\nCircularBuffer buffer(0); buffer.push_back(1);")
    (finding,) = findings_of(lambda: launch(device, "reader", including("api/dataflow/noc") + body))
    assert (finding.line, finding.fix) == (4, 'add #include "api/dataflow/circular_buffer.h"')
    assert findings_of(lambda: launch(device, "reader", including("api/dataflow/circular_buffer") + body)) == []


A, B = "vFloat a = dst_reg[9];", "vFloat b = dst_reg[10];"
KEEP = "dst_reg[9] = a; dst_reg[10] = b;"
LOOP = "for (uint32_t i = 0; i < n; ++i) { vFloat x = dst_reg[0]; dst_reg[0] = %s; dst_reg++; }"
HORNER = "".join(f"{i}.1f + a * (" for i in range(10)) + "a" + ")" * 10
# How many registers the real compiler needs for each.
REGISTERS_NEEDED = [
    (1, A + "vFloat b = a;" + KEEP),
    (1, A + "dst_reg[9] = a * 2.0f;"),
    (2, A + "dst_reg[9] = a * 2.1f;"),
    (3, A + "dst_reg[9] = a * 2.5f + 3.5f;"),
    (3, A + B + "dst_reg[11] = a * b + dst_reg[1];" + KEEP),
    (3, A + f"dst_reg[9] = {HORNER};"),
    (4, A + B + "vFloat c = a * b, d = a * b; dst_reg[0] = c; dst_reg[1] = d;" + KEEP),
    (0, "vFloat a = 0.0f, b = -1.0f;" + KEEP),
    (2, "vInt a = n, b = 6;" + KEEP),
    (5, "vFloat a = 2.1f, b = 3.1f, c = 4.1f;" + LOOP % "(x * a + b) * x + c"),
    (3, LOOP % "(x * 2.1f + 3.1f) * x + 4.1f"),
    (2, A + B + "v_if (a < 0.0f) { a = a * b; } v_endif;" + KEEP),
    (4, A + B + "v_if (b < 0.0f) { vFloat t = dst_reg[3], u = dst_reg[4]; a = t * u; } v_endif;" + KEEP),
    (3, A + B + "a = dst_reg[3]; a = cubed(a);" + KEEP),
    (3, "vFloat v[3]; for (int i = 0; i < 3; ++i) v[i] = dst_reg[i]; for (int i = 0; i < 3; ++i) dst_reg[i] = v[i];"),
]


def test_nine_live_sfpi_vectors_beside_eight(device):
    functions = []
    for needed, statements in REGISTERS_NEEDED:
        for others in (8 - needed, 9 - needed):
            loads = "".join(f"vFloat v{i} = dst_reg[{i}];" for i in range(others))
            stores = "".join(f"dst_reg[{i}] = v{i};" for i in range(others))
            functions.append(f"void f{len(functions)}(uint32_t n) {{ {loads} {statements} {stores} }}\n")
    top = including("sfpi") + "using namespace sfpi;\nsfpi_inline vFloat cubed(vFloat x) { return x * x * x; }\n"
    calls = "".join(f"f{i}(*(volatile uint32_t*)64);" for i in range(len(functions)))
    findings = findings_of(lambda: launch(device, "compute", top + "".join(functions) + never_run(calls)))
    assert {finding.kind for finding in findings} == {"card-refuses"}
    assert all("up to 9 SFPI vectors" in finding.message for finding in findings)
    # The helper's line stands for the function that it overfills.
    helped = next(i for i, (_, statements) in enumerate(REGISTERS_NEEDED) if "cubed" in statements)
    expected = {3 if i == helped else 5 + 2 * i for i in range(len(REGISTERS_NEEDED))}
    assert {finding.line for finding in findings} == expected


def repeated(statement, times, pragma):
    return never_run(
        "const uint64_t far = *(volatile uint64_t*)64; uint32_t near = *(volatile uint32_t*)72;\n"
        f'_Pragma("{pragma}") for (uint32_t i = 0; i < {times}; ++i) {{ {statement}; near = near * 3 + 1; }}'
    )


def test_code_too_large_for_a_readers_processor(device):
    read = "noc_async_read(far, near, 64)"
    with pytest.warns(tilework.CheckWarning, match="16384 B of instruction memory"), tilework.check():
        launch(device, "reader", repeated(read, 300, "GCC unroll 300"))
    assert findings_of(lambda: launch(device, "reader", repeated(read, 200, "GCC unroll 200"))) == []
    assert findings_of(lambda: launch(device, "writer", repeated(read, 300, "GCC unroll 300"))) == []


def test_short_loops_count_once_though_clang_unrolls_them(device):
    loop = "for (uint32_t i = 0; i < 8; ++i) noc_async_write(near + i, far, 64);"
    text = never_run("const uint64_t far = *(volatile uint64_t*)64; uint32_t near = far >> 7;" + loop * 40)
    assert findings_of(lambda: launch(device, "reader", text)) == []


def test_a_cores_kernels_share_the_room_for_code(device):
    writer = repeated("noc_async_write(near, far, 64)", 500, "GCC unroll 500")
    compute = including("api/compute/tile_move_copy") + repeated("copy_tile(0, near, 0)", 250, "GCC unroll 250")
    with pytest.warns(tilework.CheckWarning, match="kernel config buffer of 70656 B"), tilework.check():
        launch(device, "writer compute", writer, compute)
    assert findings_of(lambda: launch(device, "writer", writer)) == []


def test_an_access_among_hundreds_keeps_its_line(device, tmp_path):
    stores = "".join(f"words[{i}] = x;\n" for i in range(300))
    reader = f"auto* words = WORDS(get_write_ptr(0));\n{stores}words[1024] = 0;  // wrong, here\nwords[1023] = 0;"
    assert_caught(device, tmp_path, "out-of-bounds", reader=reader)


def filling(*cbs):
    """A reader that gives each buffer a tile of ones."""
    return "".join(
        f"cb_reserve_back({cb}, 1); for (uint32_t i = 0; i < get_tile_size({cb}) / 4; ++i) "
        f"WORDS(get_write_ptr({cb}))[i] = 0x3F803F80; cb_push_back({cb}, 1);"
        for cb in cbs
    )


START = "compute_kernel_hw_startup(0, 1, 16);  // also\ncb_wait_front(0, 1); cb_wait_front(1, 1);"
PACK = "tile_regs_commit(); cb_reserve_back(16, 1); tile_regs_wait(); pack_tile(0, 16);"
PACK += "tile_regs_release(); cb_push_back(16, 1);"


def test_a_reduction_that_was_never_ended(device, tmp_path):
    compute = f"""{START.replace("also", "")}
        reduce_init<PoolType::SUM, ReduceDim::REDUCE_ROW>(0, 1, 16);  // also
        tile_regs_acquire(); reduce_tile<PoolType::SUM, ReduceDim::REDUCE_ROW>(0, 1, 0, 0, 0);
        exp_tile_init(); exp_tile(0);
        {PACK}
        reduce_uninit();  // right
        copy_tile_init(0); tile_regs_acquire(); copy_tile(0, 0, 0);
        {PACK}  // here"""
    finding = assert_caught(device, tmp_path, "stale-format", "first column", reader=filling(0, 1), compute=compute)
    assert "reduce_uninit()" in finding.fix


def with_32_bit_inputs(dtype=ttnn.float32, wide=True):
    """Buffer 0 is unpacked to DST, and buffer 1 is not."""
    config = ttnn.ComputeConfigDescriptor(fp32_dest_acc_en=wide)
    config.unpack_to_dest_mode = [ttnn.UnpackToDestMode.UnpackToDestFp32] + [ttnn.UnpackToDestMode.Default] * 63
    cbs = {cb: ttnn.CBDescriptor(4096, row_of(1), [ttnn.CBFormatDescriptor(cb, dtype, 4096)]) for cb in (0, 1, 16)}
    return {"configs": CONFIGS | {"compute": config}, "cbs": cbs, "reader": filling(0, 1)}


@pytest.mark.parametrize(
    ("says", "setting", "wrong", "right"),
    [
        (
            "needs it in SrcA",
            {},
            "add_tiles_init(0, 1); add_tiles(0, 1, 0, 0, 0);",
            "copy_tile_init(0); copy_tile(0, 0, 0);",
        ),
        (
            "needs it in SrcA",
            {"dtype": ttnn.int32, "wide": False},
            "add_tiles_init(1, 1); add_tiles(1, 1, 0, 0, 0);",
            "copy_tile_init(1); copy_tile(1, 0, 0);",
        ),
        (
            "DST holds 16 bits",
            {"wide": False},
            "copy_tile_init(0); copy_tile(0, 0, 0);",
            "reconfig_data_format_srca(1); copy_tile_init(1); copy_tile(1, 0, 0);",
        ),
        ("cannot transpose", {}, "copy_init(0, 1, 1); copy_tile(0, 0, 0);", "copy_init(0); copy_tile(0, 0, 0);"),
    ],
)
def test_unpacking_to_dst(device, tmp_path, says, setting, wrong, right):
    compute = f"{START.replace('also', '')} tile_regs_acquire();\n{wrong}  // wrong, here\n{right}  // right\n{PACK}"
    assert_caught(device, tmp_path, "dst-protocol", says, compute=compute, **with_32_bit_inputs(**setting))


def test_leaving_a_buffer_that_is_unpacked_to_dst_needs_a_reconfig_and_coming_back_none(device, tmp_path):
    compute = f"""{START} tile_regs_acquire();
        reconfig_data_format_srca(0, 1);  // right
        copy_tile_init(1); copy_tile(1, 0, 0);  // here
        copy_tile_init(0); copy_tile(0, 0, 0);
        {PACK}"""
    assert_caught(device, tmp_path, "stale-format", "that is unpacked to DST", compute=compute, **with_32_bit_inputs())
