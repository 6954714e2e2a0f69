"""Running a job beside Blender's interface, one at a time."""

from ..parts import additions
from . import operators, state, trainer


def _leave_file(*_: object) -> None:
    """A result belongs to the file that asked for it. Stopped training can be resumed from there."""
    if state.running and state.running.deliver:
        state.running.deliver = None
        state.running.stop()
    state.messages.clear()


register, _remove = additions(
    [operators.SPLATSMITH_OT_pause, operators.SPLATSMITH_OT_stop, operators.SPLATSMITH_OT_job_result],
    handlers={"load_pre": _leave_file},
)


def unregister() -> None:
    """Blender also calls this when it quits."""
    if state.running:
        from . import runner

        runner.abandon(state.running)
    trainer.close()
    state.messages.clear()
    _remove()
