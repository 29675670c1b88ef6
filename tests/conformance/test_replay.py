"""Tilework answers as the real TT-NN did, but for the mismatches that are listed.

A line of `mismatches/FAMILY.txt` is `BOARD/FILE ID KIND -- REASON`. One that no longer mismatches must go.
"""

from pathlib import Path

import pytest

from tools.conformance.replay import replay

HERE = Path(__file__).parent
FILES = sorted(HERE.glob("answers/*/*.jsonl"))


def name_of(file):
    return f"{file.parent.name}/{file.stem}"


def listed():
    lines = [line for file in HERE.glob("mismatches/*.txt") for line in file.read_text().splitlines()]
    return dict(line.split(" -- ", 1) for line in lines if line and not line.startswith("#"))


@pytest.mark.parametrize("file", FILES, ids=name_of)
def test_the_mismatches_are_those_listed(file, monkeypatch):
    monkeypatch.setenv("TILEWORK_BOARD", file.parent.name)
    found = {
        f"{name_of(file)} {outcome.row['id']} {kind}": f"{outcome.row['op']}: {how}"
        for outcome in replay(file)
        for kind, how in outcome.mismatches.items()
    }
    expected = {key for key in listed() if key.startswith(f"{name_of(file)} ")}
    assert {key: how for key, how in found.items() if key not in expected} == {}
    assert expected - found.keys() == set(), "these match now"


def test_each_listed_mismatch_has_a_file_and_a_reason():
    assert {key.split()[0] for key in listed()} <= set(map(name_of, FILES))
    assert all(reason.strip() for reason in listed().values())
