"""The frames of a video that Blender shows under given numbers."""

import itertools
from collections import deque
from collections.abc import Callable, Mapping
from pathlib import Path

from .video import open_video, read_footage, write_frame


def write_frames(video: Path, wanted: Mapping[int, Path], progress: Callable[[int, int], None]) -> None:
    """Blender counts from 0 at a steady rate, and shows the latest frame by that time, which matters if it varies."""
    footage, waiting = read_footage(video), deque(sorted(wanted))
    with open_video(video) as (container, stream):
        stream.codec_context.thread_type = "AUTO"
        ticks = 1 / float((stream.guessed_rate or 1) * (stream.time_base or 1))  # from one number to the next
        for frame, following in itertools.pairwise(itertools.chain(container.decode(stream), [None])):
            assert frame
            until = (following.pts or 0) - (stream.start_time or 0) if following else float("inf")
            while waiting and round(waiting[0] * ticks) < until:
                write_frame(frame, footage, wanted[waiting.popleft()])
            progress(len(wanted) - len(waiting), len(wanted))
            if not waiting:
                break
