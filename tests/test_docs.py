"""Runs each page's commands and programs in order, in a folder with the files that the page speaks of."""

import doctest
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
    return [block for block in BLOCK.findall(page.read_text()) if block[0] not in ("text", "json", "yaml")]


def cases():
    for page in [ROOT / "README.md", *sorted(set(ROOT.glob("docs/**/*.md")) - TESTED_ELSEWHERE)]:
        for slow in (False, True):
            if blocks := [block for block in runnable_blocks(page) if bool(SLOW.search(block[1])) == slow]:
                name = page.relative_to(ROOT).with_suffix("").as_posix().removeprefix("docs/")
                yield pytest.param(blocks, id=name + " slow" * slow, marks=[pytest.mark.slow] * slow)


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


def run_block(language, code, is_shown):
    """A block that opens with a file's name is saved under it, and is run only if its output is shown."""
    named = re.match(r"(?:#|//) (\w+\.(?:py|cpp))\n", code)
    if language == "sh":
        return run("bash", "-euo", "pipefail", "-c", f"exec </dev/null 2>&1\n{code}")
    path = Path(named[1] if named else {"python": "snippet.py", "cpp": "kernel.cpp"}[language])
    path.write_text(code)
    if named and not is_shown:
        return None
    return run(sys.executable, path) if language == "python" else run("tilework", "kernel", "--type", "dataflow", path)


def matches(shown, printed):
    """Word for word and figure for figure, but that `...` stands for anything."""
    shown = re.sub(r"\s*\.\.\.\s*", "...", shown)
    return doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)


@pytest.mark.usefixtures("stage")
@pytest.mark.parametrize("blocks", list(cases()))
def test_the_page_runs(blocks):
    for language, code, shown in blocks:
        result = run_block(language, code, bool(shown))
        assert not shown or matches(shown, result.stdout), f"{code}\nprints\n{result.stdout}"


def test_a_wrong_figure_does_not_match():
    assert matches("Shape([64, 32]) in ... s", "Shape([64, 32]) in 0.5 s")
    assert not matches("Shape([64, 32])", "Shape([64, 33])")


def test_each_message_of_the_troubleshooting_page_exists():
    sources = [*ROOT.glob("src/**/*.[ch]pp"), *ROOT.glob("python/t*/*.py")]
    # A long message is several literals.
    text = re.sub(r'"\s+f?"', "", "".join(path.read_text() for path in sources))
    quoted = re.findall(r"^\| `([^`]+)`", (ROOT / "docs/troubleshooting.md").read_text(), re.MULTILINE)
    assert quoted
    assert [message for message in quoted if message not in text] == []


def test_the_site_builds_with_no_broken_link_and_has_the_api(tmp_path):
    run(
        sys.executable,
        "-m",
        "mkdocs",
        "build",
        "--strict",
        "--config-file",
        ROOT / "mkdocs.yml",
        "--site-dir",
        tmp_path,
    )
    for package, name in (("ttnn", "matmul"), ("ttml", "optimizers.AdamW"), ("tilework", "check")):
        assert f"<code>{package}.{name}</code>" in (tmp_path / f"api/{package}.html").read_text()
