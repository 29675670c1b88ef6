"""Running users' own kernels on tensors: `generic_op`, and the classes that describe its program."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from ttnn import _native
from ttnn._native import (
    NOC,
    NOC_MODE,
    CoreCoord,
    CoreRangeSet,
    CoreType,
    DataMovementProcessor,
    DataType,
    KernelSourceType,
    Layout,
    MathFidelity,
    MeshCoordinateRange,
    Tensor,
    UnpackToDestMode,
)

__all__ = [
    "CBDescriptor",
    "CBFormatDescriptor",
    "ComputeConfigDescriptor",
    "DataMovementConfigDescriptor",
    "KernelDescriptor",
    "MeshProgramDescriptor",
    "ProgramDescriptor",
    "ReaderConfigDescriptor",
    "RuntimeArgs",
    "SemaphoreDescriptor",
    "TileDescriptor",
    "WriterConfigDescriptor",
    "cb_descriptor_from_sharded_tensor",
    "generic_op",
    "merge_program_descriptors",
]


def _no_cores() -> CoreRangeSet:
    return CoreRangeSet([])


@dataclass(slots=True)
class TileDescriptor:
    """The shape of a circular buffer's tiles."""

    height: int = 32
    width: int = 32
    transpose: bool = False


@dataclass(slots=True)
class CBFormatDescriptor:
    """One index into a circular buffer's storage."""

    buffer_index: int = 0
    data_format: DataType = DataType.FLOAT32
    page_size: int = 0
    tile: TileDescriptor | None = None


@dataclass(slots=True)
class CBDescriptor:
    """A circular buffer's storage: L1 that the launch finds, or else a sharded tensor's."""

    total_size: int = 0
    core_ranges: CoreRangeSet = field(default_factory=_no_cores)
    format_descriptors: Sequence[CBFormatDescriptor] = field(default_factory=list)
    tensor: Tensor | None = field(default=None, init=False)
    address_offset: int = field(default=0, init=False)


@dataclass(slots=True)
class SemaphoreDescriptor:
    """A word on each core that every launch sets to `initial_value`. With no id, it gets the lowest free one."""

    id: int | None = None
    core_type: CoreType = CoreType.WORKER
    core_ranges: CoreRangeSet = field(default_factory=_no_cores)
    initial_value: int = 0


@dataclass(slots=True)
class DataMovementConfigDescriptor:
    """The processor that a data-movement kernel runs on, and its NoC."""

    processor: DataMovementProcessor = DataMovementProcessor.RISCV_0
    noc: NOC = NOC.RISCV_0_default
    noc_mode: NOC_MODE = NOC_MODE.DM_DEDICATED_NOC


class ReaderConfigDescriptor(DataMovementConfigDescriptor):
    """The usual processor and NoC for a reader."""

    def __init__(self) -> None:
        super().__init__(DataMovementProcessor.RISCV_1, NOC.NOC_0)


class WriterConfigDescriptor(DataMovementConfigDescriptor):
    """The usual processor and NoC for a writer."""

    def __init__(self) -> None:
        super().__init__(DataMovementProcessor.RISCV_0, NOC.NOC_1)


@dataclass(slots=True)
class ComputeConfigDescriptor:
    """A compute kernel's precision, and how it divides DST."""

    math_fidelity: MathFidelity = MathFidelity.HiFi4
    math_approx_mode: bool = False
    fp32_dest_acc_en: bool = False
    dst_full_sync_en: bool = False
    bfp8_pack_precise: bool = False
    unpack_to_dest_mode: Sequence[UnpackToDestMode] = field(default_factory=list, init=False)


class RuntimeArgs:
    """Each core's runtime arguments, as `args[x][y] = [...]`. Iterating gives pairs of a core and its arguments."""

    def __init__(self) -> None:
        self._columns: defaultdict[int, defaultdict[int, list[int]]] = defaultdict(lambda: defaultdict(list))

    def append(self, coord: CoreCoord, values: Sequence[int]) -> None:
        core = coord if isinstance(coord, CoreCoord) else CoreCoord(coord)
        self[core.x][core.y] = list(values)

    def __getitem__(self, x: int) -> dict[int, list[int]]:
        return self._columns[x]

    def __iter__(self) -> Iterator[tuple[CoreCoord, list[int]]]:
        return ((CoreCoord(x, y), args) for x, column in self._columns.items() for y, args in column.items())

    def __len__(self) -> int:
        return sum(map(len, self._columns.values()))


@dataclass(slots=True)
class KernelDescriptor:
    """A kernel's file or text, its cores and its arguments."""

    SourceType: ClassVar = KernelSourceType

    kernel_source: str | os.PathLike[str] = ""
    source_type: KernelSourceType = KernelSourceType.FILE_PATH
    core_ranges: CoreRangeSet = field(default_factory=_no_cores)
    compile_time_args: Sequence[int] = field(default_factory=list)
    named_compile_time_args: Sequence[tuple[str, int]] = field(default_factory=list)
    defines: Sequence[tuple[str, str]] = field(default_factory=list)
    runtime_args: Iterable[tuple[CoreCoord, Sequence[int]]] = field(default_factory=RuntimeArgs)
    common_runtime_args: Sequence[int] = field(default_factory=list)
    config: DataMovementConfigDescriptor | ComputeConfigDescriptor = field(default_factory=ReaderConfigDescriptor)
    compiler_include_paths: Sequence[str | os.PathLike[str]] = field(default_factory=list)

    def __setattr__(self, name: str, value: Any) -> None:
        # So that `kernel.runtime_args[x][y]` is the core's, also where a list of pairs was given.
        if name == "runtime_args" and not isinstance(value, RuntimeArgs):
            pairs, value = value, RuntimeArgs()
            for core, args in pairs:
                value.append(core, args)
        object.__setattr__(self, name, value)


@dataclass(slots=True)
class ProgramDescriptor:
    """A whole program. The sanitizer reports two different ones that have the same `custom_program_hash`."""

    kernels: Sequence[KernelDescriptor] = field(default_factory=list)
    semaphores: Sequence[SemaphoreDescriptor] = field(default_factory=list)
    cbs: Sequence[CBDescriptor] = field(default_factory=list)
    custom_program_hash: int | None = field(default=None, init=False)


class MeshProgramDescriptor:
    """A program for each of some rectangles of chips, as `programs[chips] = program`. Iterating gives the pairs."""

    def __init__(self, mesh_programs: Mapping[MeshCoordinateRange, ProgramDescriptor] | None = None) -> None:
        self._programs: dict[MeshCoordinateRange, ProgramDescriptor] = {}
        for chips, program in (mesh_programs or {}).items():
            self[chips] = program

    def __setitem__(self, chips: MeshCoordinateRange, program: ProgramDescriptor, /) -> None:
        if not (isinstance(chips, MeshCoordinateRange) and isinstance(program, ProgramDescriptor)):
            given = f"a {type(chips).__name__} to a {type(program).__name__}"
            raise TypeError(f"MeshProgramDescriptor: maps a MeshCoordinateRange to a ProgramDescriptor, not {given}")
        self._programs[chips] = program

    def __getitem__(self, chips: MeshCoordinateRange, /) -> ProgramDescriptor:
        return self._programs[chips]

    def __contains__(self, chips: object) -> bool:
        return chips in self._programs

    def __iter__(self) -> Iterator[tuple[MeshCoordinateRange, ProgramDescriptor]]:
        return iter(self._programs.items())


def generic_op(io_tensors: Sequence[Tensor], program_descriptor: ProgramDescriptor | MeshProgramDescriptor) -> Tensor:
    """Runs a program on the tensors' device. The caller allocates the output and lists it last; it is returned."""
    if isinstance(program_descriptor, MeshProgramDescriptor):
        return _native._generic_mesh_op(io_tensors, list(program_descriptor))
    if not isinstance(program_descriptor, ProgramDescriptor):
        raise TypeError(f"generic_op: needs a ProgramDescriptor, not a {type(program_descriptor).__name__}")
    return _native._generic_op(io_tensors, program_descriptor)


def cb_descriptor_from_sharded_tensor(cb_index: int, tensor: Tensor) -> CBDescriptor:
    """A circular buffer whose pages are each core's shard of the tensor."""
    shard = tensor.memory_config().shard_spec
    if shard is None:
        raise RuntimeError(f"cb_descriptor_from_sharded_tensor: the tensor is not sharded: {tensor.memory_config()}")
    height, width = shard.shape
    pages = height * width // 1024 if tensor.layout == Layout.TILE else height
    page_size = tensor.buffer_aligned_page_size()
    descriptor = CBDescriptor(pages * page_size, shard.grid, [CBFormatDescriptor(cb_index, tensor.dtype, page_size)])
    descriptor.tensor = tensor
    return descriptor


def merge_program_descriptors(descriptors: Sequence[ProgramDescriptor]) -> ProgramDescriptor:
    """One program that runs several side by side, on different cores."""
    taken: set[CoreCoord] = set()
    for descriptor in descriptors:
        cores = {core for kernel in descriptor.kernels for core in _native.corerange_to_cores(kernel.core_ranges)}
        if shared := cores & taken:
            raise RuntimeError(f"merge_program_descriptors: the programs overlap on cores {sorted(map(str, shared))}")
        taken |= cores
    return ProgramDescriptor(
        [kernel for descriptor in descriptors for kernel in descriptor.kernels],
        [semaphore for descriptor in descriptors for semaphore in descriptor.semaphores],
        [cb for descriptor in descriptors for cb in descriptor.cbs],
    )
