"""What a window would do for a clicked job. Without one, Blender neither invokes operators nor runs timers."""

import time
from unittest.mock import patch

from splatsmith.addon.blender.background import runner, state
from splatsmith.addon.blender.background.operators import JobOperator
from splatsmith.tests.waiting import PATIENCE


def click(operator, **properties):
    with patch.object(JobOperator, "clicked", True):
        return operator(**properties)


def run_timer(until=lambda: state.running is None):
    deadline = time.monotonic() + PATIENCE
    while not until():
        assert state.running, state.messages
        assert time.monotonic() < deadline
        time.sleep(0.02)
        runner.tick()
