"""Running a job beside Blender's interface, one at a time."""

import bpy

from . import operators, runner, state, trainer

_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    [operators.SPLATSMITH_OT_pause, operators.SPLATSMITH_OT_stop]
)


@bpy.app.handlers.persistent
def _leave_file(*_: object) -> None:
    """A result belongs to the file that asked for it. Stopped training can be resumed from there."""
    if state.running and state.running.deliver:
        state.running.deliver = None
        runner.stop()
    state.messages.clear()


def register() -> None:
    _register_classes()
    bpy.app.handlers.load_pre.append(_leave_file)


def unregister() -> None:
    """Blender also calls this when it quits."""
    bpy.app.handlers.load_pre.remove(_leave_file)
    if bpy.app.timers.is_registered(runner.tick):
        bpy.app.timers.unregister(runner.tick)
    runner.stop()
    trainer.close()
    runner.forget()
    state.messages.clear()
    _unregister_classes()
