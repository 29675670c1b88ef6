"""Every single edit of a kernel's text that these rules allow. They know nothing of what the sanitizer finds."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

# What each argument of a call is. A dash is one that is left alone.
ARGUMENTS = {
    "cb_(reserve_back|push_back|wait_front|pop_front)": "buffer count",
    "get_(read|write)_ptr": "buffer",
    "TensorAccessor": "- - size",
    "noc_async_(read|write)_(page|tile)": "index",
    "noc_async_(read|write)": "- - size",
    "noc_async_write_multicast": "- - size count",
    "noc_semaphore_(wait|wait_min|set|inc)": "- count",
    "noc_semaphore_set_multicast": "- - count",
    "compute_kernel_hw_startup|init_sfpu|add_init|matmul_init|pack_untilize_(un)?init": "buffer buffer buffer",
    "matmul_block_init": "buffer buffer - count count count",
    "copy_tile_to_dst_init_short_with_dt": "buffer buffer",
    "add_binary_tile": "index index index",
    "copy_tile": "buffer index index",
    "add_tiles|matmul_tiles": "buffer buffer index index index",
    "matmul_block": "buffer buffer index index index - count count count",
    "pack_tile": "index buffer",
    "pack_untilize_block": "buffer count buffer",
    "read_block": "- buffer index count count count",
    "send": "buffer count",
    "read_tiles": "- index",
    "fabric_unicast_noc_unicast_write": "- - - size - count",
    "fabric_unicast_noc_unicast_atomic_inc": "- - - count",
}
CALL = re.compile(r"(?:\w+\.)?(\w+)(?:<[\w:]+>)?\(")
BUFFER_IN_USE = re.compile(r"cb_(?:reserve_back|wait_front)\(([\w:]+),")
LOOP = re.compile(r"for \(\w+ \w+ = (?P<start>[^;]+); \w+ < (?P<end>[^;]+);")
Span = tuple[int, int]


@dataclass(frozen=True)
class Mutant:
    operator: str
    name: str  # has no line number, so that it outlasts other changes to the file
    text: str


def arguments_after(text: str, start: int) -> list[Span]:
    """`start` is just past a call's opening bracket. The last span ends at the closing one."""
    spans, depth = [], 0
    for at in range(start, len(text)):
        depth += (text[at] in "({") - (text[at] in ")}")
        if depth < 0 or (depth == 0 and text[at] == ","):
            spans.append((at - len(text[start:at].lstrip()), at))
            start = at + 1
        if depth < 0:
            break
    return spans


def other_values(role: str, value: str, kernel: str) -> list[str]:
    if role == "buffer":
        # One that the program has: any other would be refused at once.
        words = set(re.findall(r"\w+", kernel))
        first_input = "cb_in" if "cb_in" in words else "cb_a"
        others = {"cb_a": "cb_b", "cb_b": "cb_a", "cb_in": "cb_out", "cb_out": first_input}
        if (value in others and others[value] in words) or value in ("cb_a", "cb_b"):
            return [others[value]]
        return [next((name for name in BUFFER_IN_USE.findall(kernel) if name != value), f"{value} == 0 ? 16 : 0")]
    if value.isdigit():
        return [str(other) for other in (int(value) + 1, int(value) - 1) if other >= 0]
    return [f"{value} * 2", f"{value} / 2"] if role == "size" else [f"{value} + 1", f"{value} - 1"]


def edits_of(kernel: str) -> Iterator[tuple[str, Span, Span, str]]:
    """Each edit's operator, the code that names it, the part of that which it replaces, and the new text."""
    code = re.sub(r"//.*", lambda comment: " " * len(comment[0]), kernel)
    for call in CALL.finditer(code):
        arguments = arguments_after(code, call.end())
        whole = (call.start(), arguments[-1][1] + 1)
        line_so_far = code[: call.start()].rpartition("\n")[2]
        if line_so_far.endswith("void "):
            continue
        if not line_so_far.strip() and code[whole[1]] == ";":
            yield "drop a call", whole, whole, ""
        roles = next((roles for names, roles in ARGUMENTS.items() if re.fullmatch(names, call[1])), "")
        for role, (start, end) in zip(roles.split(), arguments, strict=False):
            for value in other_values(role, code[start:end], code) if role != "-" else []:
                yield f"change {'an' if role == 'index' else 'a'} {role}", whole, (start, end), value
    for loop in LOOP.finditer(code):
        for bound, change in (("start", "+"), ("end", "+"), ("end", "-")):
            yield "change a loop's bound", loop.span(), loop.span(bound), f"{loop[bound]} {change} 1"


def mutants_of(path: Path) -> Iterator[Mutant]:
    kernel = path.read_text()
    seen: Counter[str] = Counter()
    for operator, (first, last), (start, end), new in edits_of(kernel):
        code = f"{kernel[first:start]}[{kernel[start:end]} -> {new}]{kernel[end:last]}"
        name = f"{path.name}: {' '.join((code if new else f'drop {kernel[start:end]}').split())}"
        seen[name] += 1
        name += f" #{seen[name]}" if seen[name] > 1 else ""
        yield Mutant(operator, name, kernel[:start] + new + kernel[end:])
