"""How `triton.autotune` chooses a configuration here. Triton would time each for 125 ms, and has no hook for less."""

import functools
import math
import time
from collections.abc import Callable
from typing import Any

from triton.compiler.errors import CompileTimeAssertionFailure
from triton.runtime import driver
from triton.runtime.autotuner import Autotuner
from triton.runtime.errors import OutOfResources, PTXASError

from tilework import _gpu
from tilework.triton.plugin.trials import Trials

# What Triton's own autotuner passes over.
REFUSALS = (OutOfResources, CompileTimeAssertionFailure, PTXASError)
MOST_TIMINGS = 3
SECONDS_TO_TIME = 0.01


def _are_kernels_checked() -> bool:
    from ttnn import _native

    return _native._are_kernels_checked()


class Round:
    """The choice for one call. Triton asks for each configuration's time in turn, and takes the least."""

    def __init__(self, tuner: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.named = tuner.nargs
        self._tuner, self._args, self._kwargs = tuner, args, kwargs
        self._times: list[tuple[object, float]] = []
        self._trials = Trials(tuner, {**tuner.nargs, **kwargs}) if _are_kernels_checked() else None

    def time_of(self, config: Any) -> float:
        """In milliseconds. Where times would say nothing about a GPU, the first that is accepted has the least."""
        if conflicts := self._kwargs.keys() & config.kwargs.keys():
            raise ValueError(f"Conflicting meta-parameters: {', '.join(conflicts)} are given, and also tuned")
        program = self._program_of(config)
        for known, milliseconds in self._times:
            if known == program or (_gpu.is_active() and self._trials is None):
                return milliseconds  # of equals, the first is taken
        keywords = {**self._kwargs, **config.all_kwargs()}
        try:
            if _gpu.is_active() and (compiled := self._tuner.fn.run(*self._args, **keywords | {"warmup": True})):
                compiled._init_handles()
            milliseconds = self._try(config, keywords)
        except REFUSALS:
            return math.inf
        self._times.append((program, milliseconds))
        return milliseconds

    def _program_of(self, config: Any) -> object:
        """Without the options that only tell a GPU how to go about it, unless the kernel's code can read them."""
        names = set(config.kwargs) | (set(self._tuner.arg_names) & set(config.all_kwargs()))
        return {name: config.all_kwargs()[name] for name in names}, getattr(config, "ir_override", None)

    def _try(self, config: Any, keywords: dict[str, Any]) -> float:
        tuner, named = self._tuner, {**self.named, **keywords}

        def launch() -> None:
            if config.pre_hook:
                config.pre_hook(named)
            tuner.fn.run(*self._args, **keywords)

        def launch_to_time() -> None:
            tuner.pre_hook(named)
            try:
                launch()
            except Exception as error:
                tuner.post_hook(named, exception=error)
                raise
            tuner.post_hook(named, exception=None)

        if self._trials is not None:
            self._trials.run(config, launch, launch_to_time, lambda: tuner.pre_hook(named, reset_only=True))
            return len(self._times)
        if _gpu.is_active() or all(self._program_of(other) == self._program_of(config) for other in tuner.configs):
            return 0
        return _least_time(launch_to_time)


def _least_time(launch: Callable[[], None]) -> float:
    launch()  # it compiles
    times: list[float] = []
    while len(times) < MOST_TIMINGS and sum(times) < SECONDS_TO_TIME:
        start = time.perf_counter()
        launch()
        times.append(time.perf_counter() - start)
    return 1000 * min(times)


@functools.cache
def tune_cheaply(own_driver: type) -> None:
    bench, check_disk_cache = Autotuner._bench, Autotuner.check_disk_cache

    def is_untimed() -> bool:
        return isinstance(driver.active, own_driver) and (_gpu.is_active() or _are_kernels_checked())

    def bench_cheaply(self: Any, *args: Any, config: Any, **kwargs: Any) -> Any:
        has_own_timer = self._do_bench is not None and self.num_warmups is None and self.num_reps is None
        if not isinstance(driver.active, own_driver) or (has_own_timer and not is_untimed()):
            return bench(self, *args, config=config, **kwargs)
        # Each call of the kernel makes a new dictionary of its arguments.
        if (current := getattr(self, "_tilework_round", None)) is None or current.named is not self.nargs:
            current = self._tilework_round = Round(self, args, kwargs)
        return [current.time_of(config)] * 3

    def check_disk_cache_if_timed(self: Any, key: Any, configs: Any, benchmark: Callable[[], None]) -> Any:
        """A real GPU that shares the cache would take our choice for a measured one."""
        return benchmark() if is_untimed() else check_disk_cache(self, key, configs, benchmark)

    def run_and_forget(self: Any, *args: Any, **kwargs: Any) -> Any:
        try:
            return run(self, *args, **kwargs)
        finally:
            self._tilework_round = None  # it holds the arguments

    run = Autotuner.run
    Autotuner._bench, Autotuner.check_disk_cache, Autotuner.run = (
        bench_cheaply,
        check_disk_cache_if_timed,
        run_and_forget,
    )
