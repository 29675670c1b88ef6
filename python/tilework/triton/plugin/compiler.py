"""From Triton's front end to the text of the IR, which the library compiles."""

import dataclasses
import functools
import hashlib
import json
import os
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from triton.backends.compiler import BaseBackend

from tilework import NotSupported

NAME = "tilework"

# A release has only some of these.
PASSES = (
    ("common", "inliner"),
    ("ttir", "rewrite_tensor_pointer"),
    ("ttir", "rewrite_tensor_descriptor_to_pointer"),
    ("common", "canonicalizer"),
    ("ttir", "combine"),
    ("ttir", "reorder_broadcast"),
    ("common", "cse"),
    ("common", "symbol_dce"),
)


@dataclasses.dataclass(frozen=True)
class Options:
    """The keywords that a launch accepts."""

    tilework_fast_path: bool = True
    debug: bool = False
    sanitize_overflow: bool = True
    launch_cooperative_grid: bool = False
    ir_override: str | None = None

    # What the front end asks of a target. Products are in full precision, whichever is named.
    arch: str = "cpu"
    backend_name: str = NAME
    warp_size: int = 32
    supported_fp8_dtypes: tuple[str, ...] = ("fp8e4b8", "fp8e4nv", "fp8e5", "fp8e5b16")
    deprecated_fp8_dot_operand_dtypes: tuple[str, ...] = ()
    default_dot_input_precision: str = "ieee"
    allowed_dot_input_precisions: tuple[str, ...] = ("ieee", "tf32", "tf32x3", "bf16x3", "bf16x6")
    max_num_imprecise_acc_default: int = 0

    # These only tell a GPU how to go about it.
    num_warps: int = 4
    num_stages: int = 3
    num_ctas: int = 1
    cluster_dims: tuple[int, int, int] = (1, 1, 1)
    maxnreg: int | None = None
    enable_fp_fusion: bool = False
    enable_reflect_ftz: bool = False
    extern_libs: Any = None
    launch_pdl: bool = False
    ptx_options: str | None = None
    ptx_version: int | None = None
    min_shared_mem: int | None = None
    sched4reg: bool = False
    clc: bool = False
    waves_per_eu: int = 0
    matrix_instr_nonkdim: int = 0
    kpack: int = 1
    instrumentation_mode: str = ""
    fpsan_homomorphic_casts: bool = False

    def __post_init__(self) -> None:
        if self.num_warps <= 0 or self.num_warps & (self.num_warps - 1):
            raise AssertionError("num_warps must be a power of 2")  # as on a GPU
        if self.instrumentation_mode:
            raise ValueError(f"instrumentation_mode={self.instrumentation_mode!r} needs a GPU: use `tilework check`")

    def hash(self) -> str:
        return hashlib.sha256(repr(self).encode()).hexdigest()


def load(binary: bytes) -> Any:
    """The native kernel, from what the last stage made."""
    from ttnn import _native

    fields = json.loads(binary)
    name = fields["name"]
    return _native._TritonKernel(
        fields["ir"].encode(), name, fields["fast_path"], f"{name}.ttir", warps=fields["warps"]
    )


def simplify(module: Any, _metadata: dict[str, Any]) -> Any:
    from triton._C.libtriton import ir, passes

    manager = ir.pass_manager(module.context)
    manager.enable_debug()
    for group, name in PASSES:
        if add := getattr(getattr(passes, group), f"add_{name}", None):
            add(manager)
    try:
        manager.run(module, "make_ttir")
    except TypeError:  # before 3.6 it takes no label
        manager.run(module)
    return module


def make_binary(module: Any, metadata: dict[str, Any]) -> bytes:
    """It holds IR and no machine code, so Triton's cache need not know of the CPU, the compiler or the sanitizer."""
    metadata.update(name=module.get_entry_func_name(), shared=1)  # programs divide by it to find their occupancy
    fields = {
        "name": metadata["name"],
        "fast_path": metadata["tilework_fast_path"],
        "warps": metadata["num_warps"],
        "ir": str(module),
    }
    binary = json.dumps(fields).encode()
    load(binary)  # so that `warmup` compiles, and a refusal comes now
    return binary


@functools.cache
def own_digest() -> str:
    return hashlib.sha256(Path(__file__).read_bytes()).hexdigest()


@functools.cache
def cache_by_file() -> None:
    """Triton's cache knows a kernel by its text and line, so a copy's errors would name the first one's file."""
    from triton.compiler import ASTSource

    by_text = ASTSource.hash

    def by_text_and_file(source: Any) -> str:
        return hashlib.sha256(os.fsencode(by_text(source) + source.fn.fn.__code__.co_filename)).hexdigest()

    ASTSource.hash = by_text_and_file


def target_name() -> str:
    """Libraries take it for a PyTorch device's. But two back ends cannot share one, and `cpu` is triton-cpu's first."""
    from triton.backends import backends

    return NAME if "cpu" in backends and not issubclass(backends["cpu"].compiler, Backend) else "cpu"


class Backend(BaseBackend):
    binary_ext = NAME

    @staticmethod
    def supports_target(target: Any) -> bool:
        return target.backend in (NAME, target_name())

    def hash(self) -> str:
        return own_digest()

    def parse_options(self, given: dict[str, Any]) -> Options:
        return Options(**{name: given[name] for name in Options.__dataclass_fields__ if given.get(name) is not None})

    def add_stages(self, stages: dict[str, Any], _options: Options, language: Any) -> None:
        if language.name != "TRITON":
            raise NotSupported(f"{language.name.title()} kernels are written for a GPU's layouts, and need one")
        stages.update({"ttir": simplify, self.binary_ext: make_binary})

    def load_dialects(self, _context: Any) -> None:
        """Triton's own are enough."""

    def get_module_map(self) -> dict[str, ModuleType]:
        from triton.language.extra.cuda import libdevice  # the library knows its symbols

        return {"triton.language.extra.libdevice": libdevice}

    def get_codegen_implementation(self, _options: Options) -> dict[str, Callable[..., Any]]:
        return {"min_dot_size": lambda _left, _right: (1, 1, 1)}

    def pack_metadata(self, _metadata: Any) -> tuple[()]:
        return ()


# Otherwise a release with one more abstract method would fail to import.
Backend.__abstractmethods__ = frozenset()
