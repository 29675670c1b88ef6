"""What the context's mesh allocates, in named segments."""

import weakref

from ttml import _native
from ttml._native import clear as clear
from ttml._native import end_capture as end_capture
from ttml._native import get_dram_usage as get_dram_usage
from ttml._native import get_dram_usage_all as get_dram_usage_all
from ttml._native import get_l1_usage as get_l1_usage
from ttml._native import get_l1_usage_all as get_l1_usage_all
from ttml._native import get_trace_names as get_trace_names
from ttml._native import print_memory_usage as print_memory_usage
from ttml._native import snapshot as snapshot
from ttnn.graph import RunMode


class MemoryUsageGuard:
    """Begins a capture. If it is dropped and was not released, it calls `clear`. A `with` block ends the capture."""

    def __init__(self, mode: RunMode = RunMode.NORMAL) -> None:
        _native._begin_memory_capture(mode == RunMode.NO_DISPATCH)
        self._at_end = weakref.finalize(self, clear)

    def release(self) -> None:
        """Leaves ending and clearing to the program."""
        self._at_end.detach()

    def __enter__(self) -> "MemoryUsageGuard":
        return self

    def __exit__(self, *error: object) -> None:
        self.release()
        end_capture()


begin_capture = MemoryUsageGuard
