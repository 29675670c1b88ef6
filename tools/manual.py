"""MkDocs's hooks: they write the API reference from the built packages, and adapt links to the site."""

import enum
import html
import importlib
import inspect
import os
import re
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from mkdocs.structure.files import File

ROOT = Path(__file__).parents[1]
ROOT_PAGES = ["CHANGELOG.md", "CONTRIBUTING.md"]
PACKAGES = ["tilework", "ttnn", "ttml"]
LINK = re.compile(r"\[([^\]]+)\]\((?!\w+:|#)([^)#]+)(#[^)]*)?\)")
QUALIFIER = re.compile(r"\b(?:tt(?:nn|ml)\._native\.|collections\.abc\.|(?:\w+::)+)")


def public_members(owner: Any) -> Iterator[tuple[str, Any]]:
    for name in sorted(getattr(owner, "__all__", vars(owner))):
        if not name.startswith("_"):
            yield name, getattr(owner, name)


def is_ours(item: Any) -> bool:
    home = item.__name__ if isinstance(item, ModuleType) else getattr(item, "__module__", None) or "ttnn"
    return home.split(".")[0] in PACKAGES


def described(name: str, item: Any) -> Iterator[str]:
    """Signatures as code, and the rest as text. A native function's docstring starts with its signatures."""
    text = inspect.cleandoc(item.__doc__ or "")
    if inspect.isfunction(item):
        text = f"{name}{inspect.signature(item)}\n\n{text}"
    for paragraph in filter(None, QUALIFIER.sub("", text).split("\n\n")):
        if re.match(r"\w+\(|\s", paragraph):
            yield f"```python\n{paragraph}\n```"
        else:
            yield "<p>" + re.sub(r"`+([^`]+)`+", r"<code>\1</code>", html.escape(paragraph)) + "</p>"


def entry(path: str, name: str, item: Any) -> str:
    parts = [f"### `{path}.{name}`", *described(name, item)]
    if isinstance(item, enum.EnumMeta):
        parts.append("Members: " + ", ".join(f"`{key}`" for key in item.__members__))
    elif inspect.isclass(item):
        members = [(key, value) for key, value in public_members(item) if not inspect.isclass(value)]
        if fields := [f"`{key}`" for key, value in members if not callable(value)]:
            parts.append("Attributes: " + ", ".join(fields))
        for key, value in [("__init__", vars(item).get("__init__")), *members]:
            parts += described(key, value) if callable(value) else []
    return "\n\n".join(parts) + "\n"


def sections(path: str, module: ModuleType, seen: set[int]) -> Iterator[str]:
    """Each function and class once, under its shortest path."""
    members = [
        (name, item)
        for name, item in public_members(module)
        if is_ours(item) and (callable(item) or inspect.ismodule(item))
    ]
    fresh = [(name, item) for name, item in members if id(item) not in seen]
    seen.update(id(item) for _, item in fresh)
    if entries := [entry(path, name, item) for name, item in fresh if callable(item)]:
        yield f"## In `{path}`\n"
        yield from entries
    for name, item in fresh:
        if inspect.ismodule(item) and item.__name__.split(".")[0] == path.split(".")[0]:
            yield from sections(f"{path}.{name}", item, seen)


def reference_page(package: str) -> str:
    module = importlib.import_module(package)
    return "\n".join([f"# `{package}`\n", *sections(package, module, {id(module)})])


def on_files(files: Any, config: Any) -> Any:
    for package in PACKAGES:
        files.append(File.generated(config, f"api/{package}.md", content=reference_page(package)))
    for name in ROOT_PAGES:
        files.append(File.generated(config, name, content=(ROOT / name).read_text()))
    return files


def on_page_markdown(markdown: str, page: Any, **_: Any) -> str:
    """The site has no copy of the sources, so a link to one becomes its path."""
    own = Path(page.file.src_uri)
    folder = ROOT if str(own) in ROOT_PAGES else ROOT / "docs" / own.parent

    def adapted(link: re.Match[str]) -> str:
        target = (folder / link[2]).resolve()
        if not target.exists():
            raise FileNotFoundError(f"{own} links to {link[2]}, which does not exist")
        place = target.relative_to(ROOT)
        if place.parts[0] != "docs" and str(place) not in ROOT_PAGES:
            return f"`{place}`" if target.name in link[1] else f"{link[1]} (`{place}`)"
        in_site = place.relative_to("docs") if place.parts[0] == "docs" else place
        return f"[{link[1]}]({os.path.relpath(in_site, own.parent)}{link[3] or ''})"

    # Code may hold what looks like a link.
    pieces = re.split(r"(?ms)(^```.*?^```|<p>.*?</p>)", markdown)
    return "".join(piece if i % 2 else LINK.sub(adapted, piece) for i, piece in enumerate(pieces))
