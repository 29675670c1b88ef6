"""Triton wants a compiler under each name, and only one for each target."""

from typing import Any

from tilework.triton.plugin import compiler


class Backend(compiler.Backend):
    @staticmethod
    def supports_target(_target: Any) -> bool:
        return False
