"""Clocks for work that a device does some time after it is asked to."""

import itertools
import statistics
import time
from collections.abc import Callable, Sequence

import torch

from splatsmith.addon.raster import Device

HEAD_START_CYCLES = 4_000_000  # about 2 ms


def seconds_of(device: Device, work: Callable[[], object]) -> float:
    """From an idle device until it is idle again. This includes the host, so give it milliseconds of work."""
    device.synchronize()
    start = time.perf_counter()
    work()
    device.synchronize()
    return time.perf_counter() - start


def seconds_each(device: Device, work: Callable[[int], object], count: int, rounds: int = 5) -> float:
    """Of one call, in the median round of work(0) to work(count - 1). One more round warms up."""

    def one_round() -> None:
        for index in range(count):
            work(index)

    one_round()
    return statistics.median(seconds_of(device, one_round) for _ in range(rounds)) / count


def seconds_in_turn(device: Device, programs: Sequence[Callable[[], object]]) -> list[float]:
    """Runs each once, and gives the device's own time for each, even if that is microseconds."""
    if device.memory.type != "cuda":
        return [seconds_of(device, program) for program in programs]
    events = [torch.cuda.Event(enable_timing=True) for _ in range(len(programs) + 1)]  # type: ignore[no-untyped-call]
    # The card spins while the host queues everything, so no interval holds a wait for the host.
    torch.cuda._sleep(HEAD_START_CYCLES)  # type: ignore[no-untyped-call]
    events[0].record()
    for program, event in zip(programs, events[1:], strict=True):
        program()
        event.record()
    device.synchronize()
    return [start.elapsed_time(end) / 1e3 for start, end in itertools.pairwise(events)]
