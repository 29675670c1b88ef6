"""What programs call of upstream's profiler. Under `tilework profile`, signposts and zones are marks among the ops."""

import sys
from types import FrameType
from typing import Any

import ttnn


def signpost(header: object, message: object = None) -> None:
    """Marks this point of the run."""
    ttnn.tracy_message(f"signpost: {header}" + (f": {message}" if message else ""))


class Profiler:
    """While it is enabled, each call of a Python function on this thread is a zone."""

    def enable(self) -> None:
        sys.setprofile(self._note)

    def disable(self) -> None:
        sys.setprofile(None)

    @staticmethod
    def _note(frame: FrameType, event: str, _: Any) -> None:
        code = frame.f_code
        if event == "call":
            ttnn.start_tracy_zone(code.co_filename, code.co_name, frame.f_lineno)
        elif event == "return":
            ttnn.stop_tracy_zone(code.co_name)
