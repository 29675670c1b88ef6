"""How things are timed, and how a figure is set beside its target."""

import statistics
import time
from collections.abc import Callable, Sequence

Work = Callable[[], object]

ROUNDS = 7
SECONDS_A_SAMPLE = 0.03
# Both libraries' threads spin for a while after their work, and would slow the next contender.
SECONDS_TO_SETTLE = 0.02


def seconds_each(work: Work, repeats: int) -> float:
    started = time.perf_counter()
    for _ in range(repeats):
        work()
    return (time.perf_counter() - started) / repeats


def race(contenders: Sequence[Work], rounds: int = ROUNDS, seconds_a_sample: float = SECONDS_A_SAMPLE) -> list[float]:
    """Each contender's median time, over rounds in which they take turns."""
    first = []
    for work in contenders:
        work()
        time.sleep(SECONDS_TO_SETTLE)
        first.append(min(seconds_each(work, 1) for _ in range(2)))
    samples: list[list[float]] = [[] for _ in contenders]
    for round_number in range(rounds):
        for work, estimate, taken in zip(contenders, first, samples, strict=True):
            hopeless = round_number > 0 and estimate > 0.1 and estimate > 4 * min(first)
            if not hopeless:
                time.sleep(SECONDS_TO_SETTLE)
                work()
                taken.append(seconds_each(work, max(1, round(seconds_a_sample / estimate))))
    return [statistics.median(taken) for taken in samples]


def report(name: str, value: float, unit: str, at_most: float) -> None:
    verdict = "met" if value <= at_most else "MISSED"
    print(f"{name:58} {value:8.2f} {unit:3} at most {at_most:<5g} {verdict}")
