"""Running a job beside Blender's interface, one at a time."""

import bpy

from ..parts import additions
from . import operators, runner, state, trainer


def _leave_file(*_: object) -> None:
    """A result belongs to the file that asked for it. Stopped training can be resumed from there."""
    if state.running and state.running.deliver:
        state.running.deliver = None
        runner.stop()
    state.messages.clear()


register, _remove = additions(
    [operators.SPLATSMITH_OT_pause, operators.SPLATSMITH_OT_stop, operators.SPLATSMITH_OT_job_result],
    handlers={"load_pre": _leave_file},
)


def unregister() -> None:
    """Blender also calls this when it quits."""
    if bpy.app.timers.is_registered(runner.tick):
        bpy.app.timers.unregister(runner.tick)
    runner.stop()
    trainer.close()
    runner.forget()
    state.messages.clear()
    _remove()
