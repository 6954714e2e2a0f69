"""Shows the splat in the viewport while it trains."""

import time
from collections import deque
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...formats.snapshot import read_snapshot
from ...jobs.events import Snapshot
from .. import schema
from ..background import runner, state
from ..captures import building
from ..viewport.previews import hide_preview, show_preview

NAME = "training"
SHARE = 0.025  # of the time, at most. Blender and the worker share the cores and the card


class LivePreview:
    def __init__(self, activity: state.Activity) -> None:
        assert activity.capture
        self._activity, self._origin = activity, np.array(activity.capture[schema.ORIGIN])
        self._shown: Snapshot | None = None
        self._began, self._is_timed = 0.0, True
        self._costs = deque([0.0], maxlen=3)  # the least counts: one redraw may also compile shaders
        activity.cleanup.callback(hide_preview, NAME)

    def update(self) -> None:
        """Call it on every tick of the runner's timer."""
        activity, waited = self._activity, time.monotonic() - self._began
        if not self._is_timed:  # the redraw came between two ticks, and made this one late
            self._costs.append(waited - runner.POLL_SECONDS)
            self._is_timed = True
        is_due = activity.paused or waited >= min(self._costs) / SHARE
        if activity.snapshot and activity.snapshot is not self._shown and is_due:
            self._show(activity.snapshot)

    def _show(self, snapshot: Snapshot) -> None:
        began = time.monotonic()
        try:
            splats = read_snapshot(Path(snapshot.path))
        except InputError:  # the worker has moved on, and is announcing a newer one
            return
        if self._shown is None and (parent := self._activity.capture):
            building.make_way(parent)
        capture_from_object = np.eye(4)
        capture_from_object[:3, 3] = splats.origin - self._origin
        show_preview(NAME, splats, capture_from_object, self._activity.capture_uid)
        self._shown, self._began, self._is_timed = snapshot, began, False
