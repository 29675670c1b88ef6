"""Streams and events. Work has ended when its call returns, so nothing ever has to wait."""

import itertools
import threading
import time
from typing import Any

import torch


class Event:
    device = torch.device("cuda", 0)

    def __init__(
        self, enable_timing: bool = False, blocking: bool = False, interprocess: bool = False, **_: Any
    ) -> None:
        self._has_timing = enable_timing
        self._seconds: float | None = None

    def record(self, stream: object = None) -> None:
        self._seconds = time.perf_counter()

    def elapsed_time(self, end_event: "Event") -> float:
        """In milliseconds of the host's time."""
        if not (self._has_timing and end_event._has_timing):
            raise ValueError("Both events must be created with argument 'enable_timing=True'.")
        if self._seconds is None or end_event._seconds is None:
            raise ValueError("Both events must be recorded before calculating elapsed time.")
        return (end_event._seconds - self._seconds) * 1000

    def query(self) -> bool:
        return True

    def wait(self, stream: object = None) -> None: ...

    def synchronize(self) -> None: ...


class Stream:
    device = torch.device("cuda", 0)
    device_index = 0
    _numbers = itertools.count()

    def __init__(self, device: object = None, priority: int = 0, **_: Any) -> None:
        self.priority = priority
        self.cuda_stream = self.stream_id = next(self._numbers)
        self._outer: list[Stream] = []

    def __enter__(self) -> "Stream":
        self._outer.append(current_stream())
        set_stream(self)
        return self

    def __exit__(self, *_: object) -> None:
        set_stream(self._outer.pop())

    def record_event(self, event: Event | None = None) -> Event:
        event = event or Event()
        event.record(self)
        return event

    def query(self) -> bool:
        return True

    def wait_event(self, event: Event) -> None: ...

    def wait_stream(self, stream: "Stream") -> None: ...

    def synchronize(self) -> None: ...


_DEFAULT = Stream()
_of_thread = threading.local()


def default_stream(device: object = None) -> Stream:
    return _DEFAULT


def current_stream(device: object = None) -> Stream:
    return getattr(_of_thread, "stream", _DEFAULT)


def set_stream(stream: Stream | None) -> None:
    _of_thread.stream = stream or current_stream()


def stream(stream: Stream | None) -> Stream:
    return stream or current_stream()
