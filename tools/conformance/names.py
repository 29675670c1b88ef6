"""Lists the public names of whichever `ttnn` is installed, and the arguments that each takes.

A line is a name, and for a function its most positional arguments and its keywords. `*` stands for any.
"""

import inspect
import pkgutil
import re
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

import ttnn

IMPORTED_ON_DEMAND = ("dot_access", "model_preprocessing", "tracer", "torch_tracer")
MODULES = ("experimental", "transformer", "kv_cache", "device", "distributed", "graph", "cluster", "types")
ARITHMETIC = "add sub mul truediv floordiv mod pow matmul and or xor lshift rshift"
OPERATORS = {f"__{side}{name}__" for name in ARITHMETIC.split() for side in ("", "r", "i")}
OPERATORS |= {
    f"__{name}__"
    for name in ["neg", "pos", "abs", "invert", "len", "getitem", "setitem", "float", "int", "bool", "enter"]
}


def overloads(function: object) -> Iterator[list[str]]:
    function = getattr(function, "function", function)
    if inspect.isclass(function):
        function = vars(function).get("__init__")
    elif not inspect.isroutine(function) and not hasattr(function, "__nb_signature__"):
        function = getattr(type(function), "__call__", None)  # noqa: B004 - its signature is wanted
    if inspect.isfunction(function):
        plain = [
            one.replace(default=one.empty, annotation=one.empty)
            for one in inspect.signature(function).parameters.values()
        ]
        texts = [f"def f{inspect.Signature(plain)}"]
    else:
        texts = [overload[0] for overload in getattr(function, "__nb_signature__", ())]
    for text in texts:
        # Types and defaults are not always Python, so only the names are parsed.
        inside = text.partition("(")[2].replace("\\*", "*")
        while (shorter := re.sub(r"\[[^\[\]]*\]|<[^<>]*>|\([^()]*\)", "", inside)) != inside:
            inside = shorter
        names = [re.sub(r"(?s)[:=].*", "", part).strip() for part in inside.partition(")")[0].split(",")]
        yield [name for name in names if name and name != "self"]


def arguments_of(function: object) -> list[str]:
    most = 0
    keywords: set[str] = set()
    found = list(overloads(function))
    for names in found:
        starred = [index for index, name in enumerate(names) if name.startswith("*")]
        positional = [name for name in names[: min(starred, default=None)] if name != "/"]
        most = max(most, 99 if any(re.match(r"\*\w", name) for name in names) else len(positional))
        named = names[names.index("/") + 1 :] if "/" in names else names
        keywords |= {"*" if name.startswith("**") else name for name in named if not re.match(r"\*(\w|$)", name)}
    return [str(most), *sorted(keywords)] if found else []


def members(owner: object, path: str) -> Iterator[tuple[str, object]]:
    for name in dir(owner):
        value = inspect.getattr_static(owner, name, None)
        value = getattr(value, "__func__", value)
        home = getattr(value, "__name__" if isinstance(value, ModuleType) else "__module__", None)
        imported = isinstance(owner, ModuleType) and isinstance(home, str) and not home.startswith(("ttnn", "tilework"))
        inherited = inspect.isclass(owner) and any(
            name in vars(base) for base in owner.__mro__ if not base.__module__.startswith("ttnn")
        )
        # A submodule is an attribute only once something has imported it.
        imported = imported or (owner is ttnn and name in IMPORTED_ON_DEMAND)
        if (not name.startswith("_") or name in OPERATORS) and not imported and not inherited:
            yield f"{path}{name}", value


def listing() -> dict[str, list[str]]:
    named = dict(members(ttnn, ""))
    for name, value in list(named.items()):
        if name in MODULES or inspect.isclass(value):
            named |= dict(members(value, f"{name}."))
    return {name: arguments_of(value) for name, value in sorted(named.items())}


def beyond(recorded: Path) -> set[str]:
    """What a program can write here that the recorded stack would not take."""
    theirs = {name: rest for name, *rest in map(str.split, recorded.read_text().splitlines())}
    found = set()
    for name, ours in listing().items():
        if name not in theirs:
            if name.rpartition(".")[0] in {*theirs, ""}:
                found.add(name)
        elif ours and theirs[name]:
            most, *keywords = theirs[name]
            if int(most) < int(ours[0]) < 99:
                found.add(f"{name}(#{int(most) + 1})")
            if "*" not in keywords:
                found |= {f"{name}({keyword}=)" for keyword in ours[1:] if keyword not in {*keywords, "*"}}
    return found


def catalogue() -> str:
    """For the messages that say what upstream has, and for the table of ops."""
    ops = {op.python_fully_qualified_name.removeprefix("ttnn.") for op in ttnn.query_registered_operations(True)}
    folder = Path(ttnn.__file__).parents[1]
    modules = {name for name in sys.modules if name.startswith("ttnn.")}
    for package in ("ttnn", "tracy", "tt_lib", "tt_lib.fused_ops"):
        modules |= {
            found.name for found in pkgutil.iter_modules([str(folder / package.replace(".", "/"))], f"{package}.")
        }
    others = {name for name in listing() if name.rpartition(".")[0] in ("", *MODULES)} - ops
    text = "# The names of PyPI's ttnn 0.81.1. `./dev conformance names` writes this.\n"
    for title, names in {"Ops": ops, "Other names": others, "Modules": modules}.items():
        kept = sorted(name for name in names if "quasar" not in name and "__" not in name)
        text += f"[{title}]\n{textwrap.fill(' '.join(kept), 120)}\n"
    return text


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(catalogue())
    Path(sys.argv[1]).write_text("".join(f"{' '.join([name, *rest])}\n" for name, rest in listing().items()))
