"""Makes recorded calls here, and compares the answers with a card's."""

import collections
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tools.conformance.calls import Devices, Json, answer

SPEC_FIELDS = ("shape", "padded_shape", "dtype", "layout", "memory")


@dataclass(frozen=True)
class Outcome:
    row: Json
    ours: Json

    @property
    def mismatches(self) -> dict[str, str]:
        """By kind: accepts, refuses, spec, aliases or buffers."""
        ours, real = self.ours, self.row["real"]
        if ours["accepted"] != real["accepted"]:
            return {"accepts": real["why"]} if ours["accepted"] else {"refuses": ours["why"]}
        found = {}
        if ours["accepted"] and ours["outputs"] != real["outputs"]:
            pairs = list(zip(ours["outputs"], real["outputs"], strict=False))
            fields = [f"{a[name]} for {b[name]}" for a, b in pairs for name in SPEC_FIELDS if a[name] != b[name]]
            found["spec"] = "; ".join(fields) or "another number of results"
        if "aliases" in real and ours["aliases"] != real["aliases"]:
            found["aliases"] = f"{ours['aliases']} for {real['aliases']}"
        if self.has_buffers and abs(ours["cb_bytes"] - real["cb_bytes"]) > real["cb_bytes"] / 10:
            found["buffers"] = f"{ours['programs']} for {real.get('programs', real['cb_bytes'])}"
        return found

    @property
    def has_buffers(self) -> bool:
        return bool(self.ours["accepted"]) and self.row["real"].get("cb_bytes") is not None


def replay(file: Path, families: list[str] | None = None) -> Iterator[Outcome]:
    """The file's folder is named for its board."""
    os.environ["TILEWORK_BOARD"] = file.parent.name
    devices = Devices()
    try:
        for row in map(json.loads, file.read_text().splitlines()):
            if not families or row["family"] in families:
                yield Outcome(row, answer(row, devices.for_row(row), is_real=False))
    finally:
        devices.close()


def summary(outcomes: list[Outcome]) -> str:
    def share(count: int, total: int) -> str:
        return f"{count}/{total} ({count / max(total, 1):.2%})"

    kinds = collections.Counter(kind for outcome in outcomes for kind in outcome.mismatches)
    ordinary = [outcome for outcome in outcomes if outcome.row["intent"] == "ordinary"]
    both = sum(outcome.ours["accepted"] and outcome.row["real"]["accepted"] for outcome in outcomes)
    sized = sum(outcome.has_buffers for outcome in outcomes)
    return (
        f"accepted only here {share(kinds['accepts'], len(outcomes))}, ordinary and refused only here "
        f"{share(sum('refuses' in outcome.mismatches for outcome in ordinary), len(ordinary))}, "
        f"same specs {share(both - kinds['spec'], both)}, buffers within 10% {share(sized - kinds['buffers'], sized)}, "
        f"other aliasing {kinds['aliases']}"
    )
