"""Writes docs/op-table.md from the registry of ops and upstream's names."""

from pathlib import Path

import ttnn
from ttnn._names import upstream_names

PAGE = Path(__file__).resolve().parents[1] / "docs/op-table.md"


def exists(name: str) -> bool:
    owner: object = ttnn
    for part in name.split("."):
        owner = getattr(owner, part, None)
    return owner is not None


def family_of(name: str) -> str:
    if name.endswith("_bw"):
        return "Backward"
    prefixes = {"moreh_": "Moreh", "experimental.": "Experimental", "transformer.": "Transformer"}
    return next((family for prefix, family in prefixes.items() if name.startswith(prefix)), "Core")


def listed(names: list[str]) -> str:
    return " ".join(f"`{name.removeprefix('experimental.').removeprefix('transformer.')}`" for name in names)


def page() -> str:
    ops = upstream_names()["Ops"]
    have = sum(map(exists, ops))
    lines = [
        "# The ops",
        "",
        "`tools/op_table.py` writes this page from the whole registry of ttnn 0.81.1, less its ops for Quasar.",
        f"Tilework has {have} of those {len(ops)} ops ({have / len(ops):.0%}).",
        "",
        "| Family | Has | Implemented | Not implemented |",
        "|---|---|---|---|",
    ]
    for family in ("Core", "Transformer", "Backward", "Moreh", "Experimental"):
        names = [name for name in ops if family_of(name) == family]
        here = [name for name in names if exists(name)]
        lacking = [name for name in names if name not in here]
        lines.append(f"| {family} | {len(here)} of {len(names)} | {listed(here)} | {listed(lacking)} |")
    return "\n".join([*lines, ""])


if __name__ == "__main__":
    PAGE.write_text(page())
