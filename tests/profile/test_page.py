"""index.html, as headless Chromium shows it."""

import json
import os
import sys

import pytest
from support import run
from support.profiles import TILEWORK, line_of, profile, profile_script, write_kernels, write_script

from bench.browser import PROGRAM, chromium

pytestmark = pytest.mark.skipif(PROGRAM is None, reason="needs Chromium: Debian's chromium-headless-shell")


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    return profile_script(
        folder,
        f"""
device = ttnn.open_device(0)
tensors = [ones(device, 384, 32), ones(device, 384, 32)]
large = ttnn.exp(ones(device, 1536, 1024))  # the peak of DRAM
del large
for rows in (32, 64, 64):
    ttnn.relu(ones(device, rows, 32))
shards = ttnn.create_sharded_memory_config([64, 64], ttnn.CoreGrid(x=2, y=1), ttnn.ShardStrategy.HEIGHT)
sharded = ones(device, 64, 64, memory_config=shards)
for _ in range(2):
    ttnn.generic_op(tensors, program(tensors, 4, **{write_kernels(folder)}))
""",
    )


@pytest.fixture
def page(browser, report):
    browser.open(report.page)
    yield browser
    assert browser.problems() == []


def each(page, selector, expression="e.textContent"):
    return page.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map(e => {expression})")


def rows(page, selector):
    return each(page, f"{selector} tbody tr", "[...e.cells].map(cell => cell.textContent)")


def click(page, selector, text):
    each(page, selector, f"e.textContent.startsWith({json.dumps(text)}) && e.click()")
    page.settle()


def tip_of(page, selector, across=0.5, down=0.5):
    box = each(page, selector, "(e.scrollIntoView(), e.getBoundingClientRect().toJSON())")[-1]
    x, y = box["x"] + box["width"] * across, box["y"] + box["height"] * down
    page.call("Input.dispatchMouseEvent", type="mouseMoved", x=x, y=y)
    page.settle()
    return each(page, "#tip:not([hidden]) div")


def test_it_needs_no_other_file_and_says_whose_times_they_are(page, report):
    assert [request["request"]["url"] for request in page.heard("Network.requestWillBeSent")] == [report.page.as_uri()]
    assert "A card's times are estimates. Other times are the host's" in page.evaluate("document.body.innerText")
    assert each(page, "nav a") == [
        "Time on a card",
        "Card timeline",
        "Roofline",
        "Ops",
        "Host timeline",
        "Cores",
        "Memory",
    ]


def test_the_table_groups_filters_and_sorts(page, report):
    line = line_of(report.folder.parent / "script.py", "ttnn.relu")
    (relu,) = (row for row in rows(page, "#ops") if row[0] == "relu")
    assert (relu[1], relu[7]) == ("3", f"script.py:{line}ttnn.relu(ones(device, rows, 32))")
    assert sum(float(row[3].strip("<%")) for row in rows(page, "#ops")) == pytest.approx(100, abs=0.5)

    click(page, "#ops .choices button", "Shapes")
    each(page, "#ops input", "(e.value = 'RELU →', e.dispatchEvent(new Event('input')))")
    click(page, "#ops th button", "Count")
    by_count = [("2", "[64, 32] bf16 → [64, 32] bf16"), ("1", "[32, 32] bf16 → [32, 32] bf16")]
    assert [(row[1], row[6]) for row in rows(page, "#ops")] == by_count
    click(page, "#ops th button", "Count")
    assert [(row[1], row[6]) for row in rows(page, "#ops")] == by_count[::-1]


def test_the_timeline_names_a_launch_zooms_and_follows_the_table(page):
    def picture():
        return each(page, "canvas", "e.toDataURL()")

    assert tip_of(page, "canvas", 0.999, 0.4)[0] == "compute + reader + writer"
    whole = picture()
    click(page, "#timeline button", "+")
    assert picture() != whole
    click(page, "#timeline button", "All")
    assert picture() == whole
    click(page, "#ops tbody tr", "relu")
    assert picture() != whole


def test_heat_maps_show_each_cores_work(page):
    def cells(figure):
        return each(page, f"#cores figure:nth-child({figure}) .grid div")

    # Twice, core x did three steps of maths on x + 1 tiles, and moved 2048 + 512 B for each.
    assert cells(1) == ["6", "12", "18", "24", *60 * [""]]
    assert cells(2)[:4] == ["5K", "10K", "15K", "20K"]
    assert each(page, "#cores figcaption")[0] == "Tile maths60 in all; at most 1.60× the mean"  # noqa: RUF001
    assert (
        len(set(each(page, "#cores figure:first-child .grid div:not(.idle)", "getComputedStyle(e).backgroundColor")))
        == 4
    )
    busiest = "#cores figure:nth-child({}) .grid div:nth-of-type(4)".format
    assert tip_of(page, busiest(1))[1:] == ["16 tiles in the matrix engine", "8 in the vector engine", "8 packed"]
    assert tip_of(page, busiest(2)) == ["Core (3, 0): 20.0 KiB", "16.0 KiB read", "4.00 KiB written"]
    # Four tiles pass through two pages, so in each launch the reader stops once for room.
    assert tip_of(page, busiest(3))[2:] == ["2 for room in one", "0 for semaphores, flags and the rest"]
    assert {row[0]: row[1] for row in rows(page, "#cores")}.items() >= {
        ("reader.cpp", "on NCRISC of 4 cores"),
        ("all reads", "8 times"),
        ("one read", "20 times"),
        ("maths", "20 times"),
    }


def test_memory_is_shown_at_its_peaks(page, report):
    l1, dram = ".map:first-child", ".map:last-child"
    assert each(page, f"{l1} .bar .soft")[0].startswith("12.0 KiB of each core's")
    assert sorted((row[0], row[3]) for row in rows(page, l1)) == [
        ("CB 0", "4.00 KiB"),
        ("CB 16", "4.00 KiB"),
        ("ones output", "4.00 KiB"),
    ]
    assert tip_of(page, f"{l1} .block:not(.block + .block)")[1:3] == [
        "[64, 64] bf16 L1 in 2 shards",
        "4.00 KiB at 0x16d000, in 2 cores",
    ]
    assert each(page, f"{l1} .bank") == ["2 cores", "2 cores"]
    # Over twelve banks: two tensors of 1536 tiles, and two of 12.
    assert each(page, f"{dram} .bar .soft")[0].startswith("516 KiB of each bank's")
    (large,) = (row for row in rows(page, dram) if row[0] == "exp output")
    assert large[1:4] == ["[1536, 1024] bf16", "1", "256 KiB"]
    assert large[5].startswith(f"script.py:{line_of(report.folder.parent / 'script.py', '# the peak')}large =")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_is_readable_and_fits_a_narrow_window(browser, report, scheme):
    def luminance(colour):
        parts = (int(part) / 255 for part in colour.removeprefix("rgb(").removesuffix(")").split(","))
        linear = (part / 12.92 if part < 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in parts)
        return sum(weight * part for weight, part in zip((0.2126, 0.7152, 0.0722), linear, strict=True)) + 0.05

    browser.open(report.page, scheme, width=420)
    paper = luminance(each(browser, "#ops", "getComputedStyle(e).backgroundColor")[0])
    assert (paper < 0.5) == (scheme == "dark")
    for ink in map(luminance, set(each(browser, "td, th, a, .aside, .badge", "getComputedStyle(e).color"))):
        assert max(ink, paper) / min(ink, paper) >= 4.5
    assert browser.evaluate("document.documentElement.scrollWidth") <= 420


def test_a_command_that_launches_nothing_has_a_page_that_says_so(browser, tmp_path):
    browser.open(profile(tmp_path, "false", status=1).page)
    assert browser.problems() == []
    assert each(browser, "#ending") == ["Failed with status 1"]
    assert each(browser, "#notes li")[0].startswith("Nothing was launched")


def test_hostile_names_stay_text_in_a_report_with_findings(browser, tmp_path):
    name = "<img src=x onerror=hacked=1>'); DROP TABLE operations;-- {0} %s &amp; é"
    zone = '</script><script>hacked=1</script><!--<script>"\\ \n\u2028 RUN_AS_JSON'
    kernel = tmp_path / f"{name}.cpp"
    kernel.write_text(f"""void kernel_main() {{
    DeviceZoneScopedN({json.dumps(zone)} "\\377");
    const InterleavedAddrGen<true> in{{get_common_arg_val<uint32_t>(0), 2048}};
    noc_async_read_page(0, in, get_write_ptr(0));  // <b onclick=hacked=1>
    cb_push_back(0, 1);
}}""")
    body = f"""x = ones(ttnn.open_device(0), 32, 32)
hostile = program([x], 2, reader={str(kernel)!r})
ttnn.generic_op([x, x], hostile)  # </td><svg onload=hacked=1>"""
    script = write_script(tmp_path, body, os.fsdecode(name.encode() + b'"\xff.py'))
    report = profile(tmp_path, TILEWORK, "check", "--", sys.executable, script, zone, status=66)
    shown_zone, shown_script = zone + "\ufffd", name + '"\ufffd.py'

    browser.open(report.page)
    assert browser.problems() == []
    assert browser.evaluate("[typeof hacked, document.scripts.length]") == ["undefined", 2]
    assert each(browser, "img, svg, [onclick]") == []
    assert "<img src=x onerror=hacked=1>" in each(browser, "#command")[0]
    (launch,) = (row for row in rows(browser, "#ops") if row[0] == name)
    assert launch[7].startswith(shown_script)
    assert launch[7].endswith("# </td><svg onload=hacked=1>")
    assert [row[0] for row in rows(browser, "#cores")] == [kernel.name, shown_zone]
    assert each(browser, "#findings details:first-of-type summary > *")[::3] == ["missing-barrier", "2 times"]
    assert each(browser, "#findings summary b")[0] == f"{kernel.name}:4"
    assert "// <b onclick=hacked=1>" in each(browser, "#findings pre")[0]

    assert {event["name"] for event in report.slices("zone")} == {shown_zone}
    assert report.query("SELECT operation_name, error_type FROM errors")[0] == (name, "missing-barrier")
    ((op, trace, graph),) = report.query(
        "SELECT name, stack_trace, captured_graph FROM operations NATURAL JOIN stack_traces NATURAL JOIN captured_graph"
    )
    assert op == json.loads(graph)[1]["params"]["name"] == name
    assert f"{tmp_path}/{shown_script}" in trace


def test_card_times_advice_roofline_and_changes(browser, tmp_path):
    script = write_script(
        tmp_path,
        """
device = ttnn.open_device(0)
a, side = ones(device, 512, 512), int(sys.argv[1])
ttnn.matmul(a, a, core_grid=ttnn.CoreGrid(x=side, y=side))  # the product
""",
    )
    run(TILEWORK, "profile", "--out", tmp_path / "old", "--", sys.executable, script, "8")
    run(
        TILEWORK, "profile", "--out", tmp_path / "new", "--compare", tmp_path / "old", "--", sys.executable, script, "1"
    )
    browser.open(tmp_path / "new/index.html")
    name, count, *_, cores, bound, advice, line = rows(browser, "#card")[0]
    assert (name, count, cores, bound) == ("matmul", "1", "1", "maths")
    assert advice.startswith("It runs on 1 of 64 cores.")
    assert line.startswith(f"script.py:{line_of(script, 'the product')}")
    [(name, calls, _, _, change)] = rows(browser, "#changes")
    assert (name, calls, change[0]) == ("matmul", "1 → 1", "+")
    assert tip_of(browser, "#roofline circle")[0] == "matmul"
    assert tip_of(browser, "#card-timeline canvas", down=0.7)[0] == "matmul"
    assert browser.problems() == []
