"""Runs each page's commands and programs in order, in a folder with the files that the page speaks of."""

import os
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from PIL import Image
from support import ROOT, run
from support.ranks import MPIRUN

BLOCK = re.compile(r"^```(\w*)\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.MULTILINE | re.DOTALL)
TESTED_ELSEWHERE = {ROOT / "docs/triton.md"}  # its blocks are one program, which triton/test_manual.py runs
EXACT = {"autograd", "meshes"}  # their output is the same on any machine
# These download models or train them.
SLOW = re.compile(r"examples/(gpt2|llama|resnet50|nano_gpt)")

MPI_OPTIONS = " ".join(MPIRUN[1:]).replace("--bind-to none", "")
PROGRAM = f"#!{sys.executable}\nimport ttnn\nttnn.ones([32, 32], device=ttnn.open_device(device_id=0)) + 1\n"
FILES = {
    "reader.cpp": "void kernel_main() { static_assert(get_compile_time_arg_val(1) == 2048 * NAME); }\n",
    "book.txt": "It was the best of tiles, it was the worst of tiles.\n" * 200,
    "kernel.ttir": "tt.func @empty() {\n  tt.return\n}\n",
    "test.mlir": "// CHECK: tt.func @empty\ntt.func @empty() {\n  tt.return\n}\n",
    "program": PROGRAM,
    "model.py": PROGRAM,
    # A test installs nothing, and is itself what `./dev test` runs.
    "bin/apt-get": '#!/bin/sh\nshift\nexec dpkg-query --show "$@"\n',
    "dev": f'#!/bin/sh\ngrep -q "^    $1)" {shlex.quote(str(ROOT / "dev"))}\n',
    "bin/mpirun": f'#!/bin/sh\nexec {shutil.which("mpirun")} {MPI_OPTIONS} "$@"\n',
}


def runnable_blocks(page):
    return [block for block in BLOCK.findall(page.read_text()) if block[0] not in ("text", "json")]


def cases():
    for page in [ROOT / "README.md", *sorted(set(ROOT.glob("docs/*.md")) - TESTED_ELSEWHERE)]:
        for slow in (False, True):
            if blocks := [block for block in runnable_blocks(page) if bool(SLOW.search(block[1])) == slow]:
                yield pytest.param(
                    blocks, page.stem in EXACT, id=page.stem + " slow" * slow, marks=[pytest.mark.slow] * slow
                )


@pytest.fixture
def stage(tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755)
    Image.new("RGB", (300, 200), "orange").save(tmp_path / "photo.jpg")
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (tmp_path / ".venv").symlink_to(sys.prefix)
    folders = [tmp_path / "bin", Path(sys.executable).parent, os.environ["PATH"], "/usr/lib/llvm-19/bin"]
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, folders)))
    monkeypatch.chdir(tmp_path)


def words_of(text):
    """Figures differ between machines."""
    return re.sub(r"[\d.]+", "0", text).split()


@pytest.mark.usefixtures("stage")
@pytest.mark.parametrize(("blocks", "is_exact"), list(cases()))
def test_the_page_runs(blocks, is_exact):
    for language, code, shown in blocks:
        if language == "python":
            named = re.match(r"# (\w+\.py)\n", code)
            path = Path(named[1] if named else "snippet.py")
            path.write_text(code)
            result = run(sys.executable, path)
        elif language == "cpp":
            Path("kernel.cpp").write_text(code)
            result = run("tilework", "kernel", "--type", "dataflow", "kernel.cpp")
        else:
            assert language == "sh", f"nothing runs a block of {language or 'no language'}"
            result = run("bash", "-euo", "pipefail", "-c", f"exec </dev/null\n{code}")
        assert not shown or words_of(result.stdout) == words_of(shown)
        assert not is_exact or (result.stdout, result.stderr) == (shown, "")
