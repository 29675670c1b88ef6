"""Counts the public names of upstream's headers that Tilework implements, refuses by name, or lacks.

    python tools/api_names.py WHEEL [--tree TT_METAL] [--refused]

WHEEL is the folder of the real `ttnn` package, which has the kernels' headers. TT_METAL is a source tree, which has the
host's. A name is a macro, or what a namespace or the public part of a class declares. Namespaces are not compared, nor
signatures, nor which class has a member. What is only for Quasar, and what upstream marks as a detail, is left out.
"""

import argparse
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

TILEWORK = Path(sys.executable).with_name("tilework")
TOKEN = re.compile(r"""R"(\w*)\(.*?\)\1"|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'|\w+|::|->|\S""", re.DOTALL)
COMMENT = re.compile(r"""("(?:\\.|[^"\\\n])*")|//[^\n]*|/\*.*?\*/""", re.DOTALL)
PRIVATE = re.compile(r"_.*|.*_|(.*_)?(detail|details|internal|impl|Impl)(_.*)?|.*_H(PP)?|operator")
DECORATIONS = {"__attribute__", "alignas", "decltype", "noexcept", "requires", "explicit"}
REFUSAL = re.compile(r"\bunavailable\b|sizeof \. \. \. \( \w+ \) < 0")
CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}


@dataclass(frozen=True)
class Name:
    word: str
    owner: str = ""  # the class or enum, for a member
    is_refused: bool = False

    def __str__(self) -> str:
        return f"{self.owner}::{self.word}" if self.owner else self.word


def end_of_group(tokens: list[str], start: int) -> int:
    """The place after the bracket that closes the one at `start`."""
    at = start + 1
    while at < len(tokens) and tokens[at] != CLOSERS[tokens[start]]:
        nests = tokens[at] in "([{" or tokens[at] == tokens[start]
        at = end_of_group(tokens, at) if nests else at + 1
    return at + 1


def outline(tokens: list[str]) -> list[str]:
    """A declaration up to its initialiser or parameters, without attributes and template arguments."""
    kept: list[str] = []
    at = 0
    while at < len(tokens) and tokens[at] != "=":
        token = tokens[at]
        if token in DECORATIONS and tokens[at + 1 : at + 2] == ["("]:
            at = end_of_group(tokens, at + 1)
        elif token in ("<", "["):
            at = end_of_group(tokens, at)
        elif token in ("(", "operator"):
            return [*kept, token]
        else:
            kept += [] if token in ("template", "final") else [token]
            at += 1
    return kept


def declared_by(words: list[str]) -> str:
    """The name of a function, variable or alias; or nothing."""
    words = words[:-1] if words[-1:] == ["("] else words[: words.index(":")] if ":" in words else words
    if len(words) < 2 or {"friend", "namespace", "class", "struct", "enum", "~"} & set(words) or words[0] == ",":
        return ""
    return words[-1] if words[-1].isidentifier() and (words[-2] != "::" or words[0] == "using") else ""


def names_in_braces(words: list[str], body: list[str], owner: str, hides: bool) -> Iterator[Name]:
    """For a namespace, an enum or a class."""
    head = words[: words.index(":")] if ":" in words else words
    word = head[-1] if head[-1] not in ("namespace", "enum", "class", "struct", "union", '"C"') else ""
    if hides and any(PRIVATE.fullmatch(part) for part in head):
        return
    if "namespace" in words or '"C"' in words:
        yield from names_in(body, "", hides)
        return
    if word:
        yield Name(word, owner)
    if "enum" in words:
        scope = word if {"class", "struct"} & set(words) else owner
        yield from (Name(token, scope) for before, token in zip([",", *body], body, strict=False) if before == ",")
    else:
        yield from names_in(["private", ":", *body] if "class" in words else body, word or owner, hides)


def names_in(tokens: list[str], owner: str, hides: bool) -> Iterator[Name]:
    """What one scope declares. With `hides`, only what is public."""
    start = at = 0
    is_public = True
    while at < len(tokens):
        token = tokens[at]
        if token in ("public", "private", "protected") and tokens[at + 1 : at + 2] == [":"]:
            is_public = token == "public" or not hides
            start = at = at + 2
        elif token in (";", "{"):
            end = end_of_group(tokens, at) if token == "{" else at + 1
            words = outline(tokens[start:at])
            is_type = words[-1:] != ["("] and {"namespace", "enum", "class", "struct", "union", '"C"'} & set(words)
            is_refused = REFUSAL.search(" ".join(tokens[start:end])) is not None
            if is_public and is_type and token == "{":
                yield from names_in_braces(words, tokens[at + 1 : end - 1], owner, hides)
            elif is_public and (word := words[-1] if is_type and is_refused else declared_by(words)):
                yield Name(word, owner, is_refused)
            start = at = end
        else:
            at = end_of_group(tokens, at) if token in "([" else at + 1


def holds_for_our_chips(directive: str, condition: str) -> bool | None:
    """Whether a condition is sure to hold or to fail, on any chip but Quasar."""
    condition = {"ifdef": "defined ", "ifndef": "!defined "}.get(directive, "") + condition
    condition = re.sub(r"defined\W*ARCH_QUASAR\s*\)?", "QUASAR", condition).strip()
    if re.search(r"(?<!!)QUASAR", condition) and "||" not in condition and "!(" not in condition:
        return False
    return True if condition == "!QUASAR" else None


def names_of_header(text: str, hides: bool = True) -> set[Name]:
    """Reads every branch of a conditional that is not Quasar's."""
    text = COMMENT.sub(lambda found: found[1] or " ", text).replace("\\\n", " ")
    code, macros = [], set()
    branches: list[list[bool]] = []  # whether this one is read, and whether an earlier one was sure
    for line in text.splitlines():
        found = re.match(r"\s*#\s*(\w+)\s*(.*)", line)
        directive, rest = found.groups() if found else ("", line)
        if directive in ("if", "ifdef", "ifndef", "elif", "else"):
            was_sure = not directive.startswith("if") and branches.pop()[1]
            holds = holds_for_our_chips(directive, rest)
            branches.append([not was_sure and holds is not False, was_sure or holds is True])
        elif directive == "endif":
            branches.pop()
        elif all(is_read for is_read, _ in branches):
            code += [] if directive else [line]
            macros |= set(re.findall(r"^\w+", rest)) if directive == "define" else set()
            macros -= {rest.strip()} if directive == "undef" else set()
    tokens = [found[0] for found in TOKEN.finditer("\n".join(code))]
    names = {*names_in(tokens, "", hides), *map(Name, macros)}
    return {name for name in names if name.word.isidentifier() and not (hides and PRIVATE.fullmatch(name.word))}


def own_names(command: list[str], headers: list[Path]) -> set[Name]:
    """What Tilework's headers declare, once their macros have been expanded."""
    source = "".join(f'#include "{header}"\n' for header in headers)
    output = subprocess.run([*command, "-E", "-dD", "-xc++", "-"], input=source, capture_output=True, text=True).stdout
    parts = re.split(r'(?m)^# \d+ "(.*)".*$', output)
    texts: dict[str, str] = {}
    for file, text in zip(parts[1::2], parts[2::2], strict=True):
        if "/tilework/" in file or file == "<command line>":
            texts[file] = texts.get(file, "") + text
    return {
        Name(name.word, name.owner, name.is_refused or Path(file).stem == "missing")
        for file, text in texts.items()
        for name in names_of_header(text, hides=False)
    }


def kernel_flags(kind: str) -> list[str]:
    command = [str(TILEWORK), "kernel", "--type", kind, "--print-flags"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()


def headers_under(*folders: Path) -> list[Path]:
    return sorted(path for folder in folders for path in folder.rglob("*") if path.suffix in (".h", ".hpp"))


def report(side: str, root: Path, headers: list[Path], ours: set[Name], table: set[str], lists_refused: bool) -> int:
    """`table` has the names that a compile error explains. Gives how many names are missing."""
    present = {(name.word, bool(name.owner)) for name in ours if not name.is_refused}
    refused = {name.word for name in ours if name.is_refused} | table
    verdicts: dict[str, tuple[str, str]] = {}
    for header in headers:
        path = str(header.relative_to(root))
        for name in names_of_header(header.read_text(errors="replace")):
            # Kernels spell an enumerator with its scope or without, and a class that is refused has no members.
            is_there = (name.word, bool(name.owner)) in present or (name.word, False) in present
            is_refused = bool({name.word, name.owner} & refused)
            is_there = is_there and (not name.owner or any((name.owner, inner) in present for inner in (False, True)))
            verdict = "implemented" if is_there else "fail by name" if is_refused else "missing"
            verdicts.setdefault(str(name), (verdict, path))
    counts = {
        kind: sum(kind == one for one, _ in verdicts.values()) for kind in ("implemented", "fail by name", "missing")
    }
    print(
        f"{side}: {len(verdicts)} names in {len(headers)} headers:",
        ", ".join(f"{n} {kind}" for kind, n in counts.items()),
    )
    for kind in ["missing", "fail by name"][: 1 + lists_refused]:
        for path in sorted({path for verdict, path in verdicts.values() if verdict == kind}):
            print(f"  {kind}, in {path}:", *sorted(name for name, found in verdicts.items() if found == (kind, path)))
    if stale := sorted(table & {name for name, (verdict, _) in verdicts.items() if verdict == "implemented"}):
        print("  implemented, but still in missing.txt:", *stale)
    return counts["missing"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("wheel", type=Path)
    parser.add_argument("--tree", type=Path)
    parser.add_argument("--refused", action="store_true", help="also list the names that fail by name")
    options = parser.parse_args()

    flags = {kind: kernel_flags(kind) for kind in ("dataflow", "compute")}
    include = Path(next(flag[2:] for flag in flags["compute"] if flag.startswith("-I"))) / "tilework"
    forwarded = headers_under(include / "upstream_kernel")
    ours = {name for each in flags.values() for name in own_names(["clang++-19", *each], forwarded)}
    table = set(re.sub(r"(?m)^[#[].*", "", (include / "api/kernel/missing.txt").read_text()).split())
    root = options.wheel / "tt_metal/hw/inc"
    missing = report("kernels", root, headers_under(root / "api", root / "experimental"), ours, table, options.refused)
    if options.tree is not None:
        root = options.tree / "tt_metal/api"
        ours = own_names([str(TILEWORK), "c++"], headers_under(include / "upstream/tt-metalium"))
        missing += report("host", root, headers_under(root / "tt-metalium"), ours, set(), options.refused)
    sys.exit(missing != 0)


if __name__ == "__main__":
    main()
