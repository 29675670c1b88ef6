"""What the sanitizer says of a Triton launch. A comment at the end of a kernel's line is that line's tag."""

from pathlib import Path

import tilework


def findings_of(kernel, grid, *arguments, **keywords):
    try:
        with tilework.check():
            kernel[grid](*arguments, **keywords)
    except tilework.CheckError as error:
        return error.findings
    return []


def tag(place):
    assert Path(place.file).read_text().splitlines()[place.line - 1].strip() == place.text
    return place.text.partition("# ")[2]


def summary(findings):
    return [(found.kind, tag(found), *map(tag, found.related), found.program, found.count) for found in findings]
