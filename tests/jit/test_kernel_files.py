"""The kernel that runs is the one that the user's files give now, whatever the cache holds."""

import os
from pathlib import Path

import pytest

import ttnn

KERNEL = """%s
void kernel_main() {
    *reinterpret_cast<volatile uint32_t*>(get_write_ptr(0)) = VALUE;
    noc_async_write(get_write_ptr(0), get_noc_addr_from_bank_id<true>(0, get_common_arg_val<uint32_t>(0)), 32);
    noc_async_write_barrier();
}"""
UNARY = "ttnn/cpp/ttnn/operations/eltwise/unary/device/kernels/dataflow/"
READER = "reader_unary_interleaved_start_id.cpp"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def value_from(path):
    with ttnn.manage_device(0) as device:
        out = ttnn.zeros([1, 8], ttnn.uint32, device=device)
        core = ttnn.CoreRangeSet([ttnn.CoreRange((0, 0), (0, 0))])
        kernel = ttnn.KernelDescriptor(path, core_ranges=core, common_runtime_args=[out.buffer_address()])
        cb = ttnn.CBDescriptor(32, core, [ttnn.CBFormatDescriptor(0, ttnn.uint32, 32)])
        return ttnn.generic_op([out], ttnn.ProgramDescriptor([kernel], cbs=[cb])).to_list()[0][0]


def optional(name):
    return f"#if __has_include({name})\n#include {name}\n#else\n#define VALUE 1\n#endif"


@pytest.mark.parametrize(
    ("top", "newcomer"),
    [
        ('#include "lib/value.h"', "kernels/lib/value.h"),
        ("#include <lib/value.h>", "kernels/lib/value.h"),
        ('#include "other/outer.h"', "other/lib/value.h"),
        ('#define NAME "lib/value.h"\n#include NAME', "kernels/lib/value.h"),
        (optional('"tuned.h"'), "kernels/tuned.h"),
        (optional("<a/tuned.h>"), "a/tuned.h"),
        ('#define NAME "tuned.h"\n' + optional("NAME"), "tuned.h"),
    ],
)
def test_a_header_that_appears_and_goes(top, newcomer):
    write("kernels/kernel.cpp", KERNEL % top)
    write("other/outer.h", '#include "lib/value.h"')
    write("lib/value.h", "#define VALUE 1")
    assert value_from("kernels/kernel.cpp") == 1
    write(newcomer, "#define VALUE 2")
    assert value_from("kernels/kernel.cpp") == 2
    os.remove(newcomer)
    assert value_from("kernels/kernel.cpp") == 1


@pytest.mark.parametrize("variable", ["CPATH", "CPLUS_INCLUDE_PATH"])
def test_the_compilers_search_path(tmp_path, monkeypatch, variable):
    write("kernel.cpp", KERNEL % "#include <value.h>")
    for value in (1, 2):
        write(f"{value}/value.h", f"#define VALUE {value}")
        monkeypatch.setenv(variable, f"{tmp_path}/first:{tmp_path}/{value}")
        assert value_from("kernel.cpp") == value
    write("first/value.h", "#define VALUE 3")
    assert value_from("kernel.cpp") == 3


def test_an_unchanged_kernel_is_compiled_once(tmp_path, monkeypatch):
    monkeypatch.setenv("TILEWORK_CACHE", str(tmp_path / "cache"))
    write("kernel.cpp", KERNEL % ("#include <algorithm>\n" + optional('"tuned.h"')))
    seen = []
    for other_file in ("first.log", "second.log"):
        write(other_file, "")
        value_from("kernel.cpp")
        seen.append({path.name: path.stat().st_ino for path in Path("cache/kernels").iterdir()})
    assert seen[0] == seen[1]


@pytest.mark.parametrize("folder", ["mine/ttnn/", "mine/" + UNARY, UNARY.replace("unary", "my_op"), "/tt_metal/"])
def test_a_missing_kernel_of_the_users_is_not_replaced_by_a_stock_one(folder):
    with pytest.raises(RuntimeError, match="doesn't exist"):
        value_from(folder + READER)


def test_a_path_need_not_be_utf8():
    path = os.fsdecode(b"caf\xe9/kernel.cpp")
    with pytest.raises(RuntimeError, match=r"caf\\xe9/kernel.cpp doesn't exist"):
        value_from(path)
    write(path, KERNEL % "#define VALUE 5")
    assert value_from(path) == value_from(Path(path)) == 5
