"""Faulty kernels beside their correct twins.

One text holds both: a line that ends in `// wrong` is only in the faulty kernel, and one that ends in `// right` only
in its twin. `here` in such a comment, or alone in one, marks the line that the finding must name, and `also` one that
a note must name.
"""

import re
import warnings

import torch

import tilework
import ttnn

CONFIGS = {
    "reader": ttnn.ReaderConfigDescriptor(),
    "writer": ttnn.WriterConfigDescriptor(),
    "compute": ttnn.ComputeConfigDescriptor(),
}
TILE_BYTES = 2048

# Data-movement kernels get the tensors' addresses as `in_address` and `out_address`, and generators `in` and `out`.
DATAFLOW_START = (
    "#include <vector>\n"
    "#define WORDS(address) reinterpret_cast<volatile uint32_t*>(address)\n"
    "void kernel_main() { const uint32_t in_address = get_common_arg_val<uint32_t>(0), "
    "out_address = get_common_arg_val<uint32_t>(1), x = get_absolute_logical_x();\n"
    "const InterleavedAddrGen<true> in{in_address, 2048}, out{out_address, 2048};\n"
    "const auto on = [](uint32_t core, uint32_t address) { return get_noc_addr(my_x[0] - get_absolute_logical_x() + "
    "core, my_y[0], address); };\n"
)
COMPUTE_HEADERS = "common compute_kernel_api eltwise_binary tile_move_copy matmul bcast reduce eltwise_unary/exp"
COMPUTE_HEADERS += " eltwise_binary_sfpu eltwise_unary/typecast eltwise_unary/eltwise_unary"
COMPUTE_START = (
    "".join(f'#include "api/compute/{name}.h"\n' for name in COMPUTE_HEADERS.split())
    + "#define WORDS(address) reinterpret_cast<volatile uint32_t*>(address)\n"
    + "void kernel_main() {\n"
)

# These copy four tiles through circular buffer 0.
READER = """
for (uint32_t i = 0; i < 4; ++i) {
    cb_reserve_back(0, 1);
    noc_async_read_page(i, in, get_write_ptr(0));
    noc_async_read_barrier();
    cb_push_back(0, 1);
}"""
WRITER = """
for (uint32_t i = 0; i < 4; ++i) {
    cb_wait_front(0, 1);
    noc_async_write_page(i, out, get_read_ptr(0));
    noc_async_write_barrier();
    cb_pop_front(0, 1);
}"""


def tiles(device, count, **more):
    """A column of tiles that holds small whole numbers."""
    values = torch.arange(count * 1024).reshape(-1, 32) % 7
    return ttnn.from_torch(values, ttnn.bfloat16, layout=ttnn.TILE_LAYOUT, device=device, **more)


def empty_tiles(device, count):
    return ttnn.empty([count * 32, 32], ttnn.bfloat16, ttnn.TILE_LAYOUT, device)


def row_of(cores):
    return ttnn.CoreRangeSet([ttnn.CoreRange((0, 0), (cores - 1, 0))])


def marks_of(line):
    return set(re.findall(r"\w+", line.partition("//")[2]))


def write_kernel(folder, role, body, faulty):
    lines = [line for line in body.splitlines() if ("right" if faulty else "wrong") not in marks_of(line)]
    path = folder / f"{role}{'' if faulty else '_twin'}.cpp"
    path.write_text((COMPUTE_START if role == "compute" else DATAFLOW_START) + "\n".join(lines) + "\n}\n")
    return path


def program_of(folder, tensors, faulty=False, cores=1, cbs=None, semaphores=2, configs=CONFIGS, **bodies):
    """`cbs` gives each circular buffer's pages, which are bfloat16 tiles; or its whole descriptor."""
    grid = row_of(cores) if isinstance(cores, int) else cores
    kernels = [
        ttnn.KernelDescriptor(
            write_kernel(folder, role, body, faulty),
            core_ranges=grid,
            common_runtime_args=[tensor if isinstance(tensor, int) else tensor.buffer_address() for tensor in tensors],
            config=configs[role],
        )
        for role, body in bodies.items()
    ]
    buffers = [
        ttnn.CBDescriptor(pages * TILE_BYTES, grid, [ttnn.CBFormatDescriptor(index, ttnn.bfloat16, TILE_BYTES)])
        if isinstance(pages, int)
        else pages
        for index, pages in (cbs or {0: 2, 1: 2, 16: 2}).items()
    ]
    flags = [ttnn.SemaphoreDescriptor(id=i, core_ranges=grid, initial_value=0) for i in range(semaphores)]
    return ttnn.ProgramDescriptor(kernels, flags, buffers)


def findings_of(work):
    """An exception that came with no finding is passed on, and so is a warning."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error", tilework.CheckWarning)
            with tilework.check():
                work()
    except tilework.CheckError as error:
        return error.findings
    return []


def run_checked(device, folder, faulty, pages=4, reads_output=False, **program):
    """Launches the kernels on an input and an output of `pages` tiles, and gives the findings."""

    def work():
        tensors = [tiles(device, pages), empty_tiles(device, pages)]
        ttnn.generic_op(tensors, program_of(folder, tensors, faulty, **program))
        if reads_output:
            ttnn.to_torch(tensors[1])

    return findings_of(work)


def marked(folder, mark):
    return {
        (str(path), number)
        for path in folder.glob("*.cpp")
        if not path.stem.endswith("_twin")
        for number, line in enumerate(path.read_text().splitlines(), 1)
        if mark in marks_of(line)
    }


def assert_caught(device, folder, kind, says="", alone=True, **program):
    """The twin is silent, and the faulty kernels get a finding of `kind` at the marked lines. Gives that finding."""
    assert run_checked(device, folder, False, **program) == []
    findings = run_checked(device, folder, True, **program)
    here = marked(folder, "here")
    matching = [one for one in findings if one.kind == kind and (not here or (one.file, one.line) in here)]
    assert matching, findings
    assert not alone or len(findings) == 1, findings
    assert marked(folder, "also") <= {(note.file, note.line) for note in matching[0].related}, matching[0]
    assert here or marked(folder, "also"), "the test marks no line"
    assert says in matching[0].message
    return matching[0]
