"""A name, operator or keyword that works here is one of the real TT-NN's, but for those listed with a reason."""

import fnmatch
from pathlib import Path

from tools.conformance.names import beyond

HERE = Path(__file__).parent


def test_the_names_that_upstream_lacks_are_those_listed():
    lines = (HERE / "extra_names.txt").read_text().splitlines()
    patterns = [pattern for line in lines if not line.startswith("#") for pattern in line.split()]
    found = beyond(HERE / "answers/names.txt")
    assert sorted(name for name in found if not any(fnmatch.fnmatchcase(name, one) for one in patterns)) == []
    assert [pattern for pattern in patterns if not fnmatch.filter(found, pattern)] == [], "these are gone"
