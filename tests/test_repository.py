import inspect
import re

from support import ROOT, run_python

import ttnn

# A folder includes only from itself and the rows after its own.
ROWS = [
    ["api"],
    ["cli"],
    ["train"],
    ["ops", "triton"],
    ["runtime"],
    ["observe"],
    ["op"],
    ["tensix"],
    ["tensor"],
    ["device"],
    ["queue"],
    ["memory"],
    ["card"],
    ["tile", "jit"],
    ["format"],
    ["base"],
]
ROW_OF = {folder: row for row, folders in enumerate(ROWS) for folder in folders}


def sources():
    for path in [*ROOT.glob("src/*/**/*.[ch]pp"), *ROOT.glob("api/**/*.hpp")]:
        parts = path.relative_to(ROOT).parts
        yield path, parts[1] if parts[0] == "src" else "api", path.read_text()


def test_folders_include_only_from_below():
    upward = [
        f"{path} includes {included}/"
        for path, folder, text in sources()
        for included in re.findall(r'#include ["<]tilework/(\w+)/', text)
        if included != folder and ROW_OF[included] <= ROW_OF[folder]
    ]
    assert upward == []


def test_only_the_tile_folder_uses_highway():
    assert {folder for _, folder, text in sources() if "<hwy/" in text} == {"tile"}


def test_everything_public_has_a_docstring_and_a_stub():
    stubs = "".join(path.read_text() for path in ROOT.glob("python/ttnn/*.py*"))
    for name in dir(ttnn):
        item = getattr(ttnn, name)
        if not name.startswith("_") and callable(item):
            assert re.search(r"\.$", inspect.getdoc(item) or "", re.MULTILINE), name
            assert re.search(rf"^(def |class )?{name}\b", stubs, re.MULTILINE), name


def test_the_table_of_ops_is_current():
    page = run_python(f"import runpy; print(runpy.run_path({str(ROOT / 'tools/op_table.py')!r})['page'](), end='')")
    assert page.stdout == (ROOT / "docs/op-table.md").read_text(), "run tools/op_table.py"
