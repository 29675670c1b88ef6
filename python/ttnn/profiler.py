"""Marks among the ops that `tilework profile` lists. Outside it they cost nothing."""

from ttnn import _native

__all__ = ["start_tracy_zone", "stop_tracy_zone", "tracy_frame", "tracy_message"]


def tracy_message(source: str, color: int = 0xF0F8FF) -> None:
    """Marks this point with a text."""
    _native._mark_in_profile(source)


def start_tracy_zone(source: str, functName: str, lineNum: int, color: int = 0) -> None:
    """Marks the start of a part of the program."""
    _native._mark_in_profile(f"zone begins: {functName}")


def stop_tracy_zone(name: str = "", color: int = 0) -> None:
    """Marks the end of the latest part."""
    _native._mark_in_profile(f"zone ends: {name}".removesuffix(": "))


def tracy_frame() -> None:
    """Marks the end of one turn of the program's loop."""
    _native._mark_in_profile("frame")
