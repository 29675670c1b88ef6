"""What an installation shows of the library."""

import re
from pathlib import Path

from support import run

import ttnn

PREFIX = Path(ttnn._native.__file__).parents[1] / "tilework"
MAJOR, MINOR, _ = ttnn.__version__.split(".")
LIBRARY = PREFIX / f"lib/libtilework.so.{MAJOR}.{MINOR}"


def test_only_the_api_and_what_it_includes_is_installed():
    ours = PREFIX / "include/tilework"
    others = {path.name for path in ours.iterdir() if not path.name.startswith("upstream")}
    assert others == {"api", "carried", "triton", "version.h"}
    assert {path.name for path in ours.glob("triton/**/*.hpp")} == {"kernel.hpp", "tensors.hpp"}
    headers = [path for path in ours.rglob("*") if path.is_file()]
    included = {
        ours / name for path in headers for name in re.findall(r'#include ["<]tilework/([^">]+)', path.read_text())
    }
    assert [path for path in included if not path.exists()] == []
    assert [path for path in ours.glob("api/detail/**/*.h*") if path not in included] == []


def test_the_library_has_a_soname_and_hides_its_insides():
    assert f"soname: [{LIBRARY.name}]" in run("readelf", "--dynamic", LIBRARY).stdout
    exported = run("nm", "--dynamic", "--defined-only", "--demangle", LIBRARY).stdout
    assert "tw_noc_read" in exported
    assert [name for name in ("N_AVX2", "PanelMultiplier", "tilework::Scheduler::") if name in exported] == []


def test_upstreams_headers_give_the_version_macros(tmp_path):
    source = tmp_path / "version.cpp"
    source.write_text("#include <tt-metalium/host_api.hpp>\nTILEWORK_VERSION_MINOR TILEWORK_VERSION\n")
    assert run(PREFIX / "bin/tilework", "c++", "-E", "-P", source).stdout.endswith(f'{MINOR} "{ttnn.__version__}"\n')
