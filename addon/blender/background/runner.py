"""Follows the running job: from a timer when it was clicked, or by waiting when a script started it.

A timer, not a modal operator, since Blender does not autosave while one of those runs.
"""

import time

import bpy

from ...errors import InputError
from ...jobs.events import Done, Event, Failure, Figures, Note, Paused, Progress, Snapshot, Stage
from .. import indicator
from . import state, trainer

POLL_SECONDS = 0.2
PRINT_SECONDS = 10.0


def begin(activity: state.Activity) -> None:
    state.running = activity
    state.messages.clear()
    if not bpy.app.timers.is_registered(tick):
        bpy.app.timers.register(tick, first_interval=POLL_SECONDS, persistent=True)
    redraw()


def wait() -> None:
    """Blocks until the job, and any that follows from it, has ended, with its progress on stdout."""
    printed_at = time.monotonic()
    try:
        while activity := state.running:
            for event in activity.task.events():
                _follow(activity, event)
                if isinstance(event, Stage) or time.monotonic() - printed_at > PRINT_SECONDS:
                    print(f"Splatsmith: {activity.describe()}", flush=True)
                    printed_at = time.monotonic()
            if activity is state.running:  # interrupted while its last event was being followed
                forget()
    except KeyboardInterrupt:
        if state.running:
            state.running.stop()
        wait()
        raise


def forget() -> None:
    """Stops following the job, whose task has been told to end."""
    activity, state.running = state.running, None
    if activity:
        activity.cleanup.close()
    redraw()


def abandon(activity: state.Activity) -> None:
    """Tells the job to end, and does not wait for that."""
    if bpy.app.timers.is_registered(tick):
        bpy.app.timers.unregister(tick)
    activity.stop()
    forget()


def tick() -> float | None:
    activity = state.running
    if activity is None:
        return None
    if not bpy.app.is_job_running("RENDER"):  # the scene must not change under a render; the events can wait
        for event in activity.task.poll():
            _follow(activity, event)
            redraw()
        if activity is state.running and activity.deliver and activity.on_tick:
            activity.on_tick()
    return POLL_SECONDS


def redraw() -> None:
    """Sidebars and preferences only: drawing the scene again would take time from training."""
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            for region in area.regions:
                if (area.type, region.type) in {("VIEW_3D", "UI"), ("PREFERENCES", "WINDOW")}:
                    region.tag_redraw()


def _follow(activity: state.Activity, event: Event) -> None:
    match event:
        case Stage(name):
            activity.stage, activity.progress = name, None
        case Progress():
            activity.progress = event
        case Figures():
            activity.figures.append(event)
        case Snapshot():
            activity.snapshot = event
        case Paused(paused):
            activity.paused = paused
        case Note(text):
            state.messages.append(state.Message(activity.kind, text))
        case Done() | Failure():
            _end(activity, event)


def _end(activity: state.Activity, event: Done | Failure) -> None:
    following = None
    try:
        if isinstance(event, Failure):
            state.fail(activity.kind, event.message)
            if activity.trains and not event.bad_input:  # after a fatal error, a card is lost to that process
                trainer.close()
        elif activity.deliver:
            with indicator.shown(after=indicator.UNASKED_SECONDS):
                activity.deliver(event.result)
            bpy.ops.splatsmith.job_result("EXEC_DEFAULT", True)  # with undo, unless a script that has none is waiting
            if activity.then and not (activity.stopping or event.result["stopped"]):
                following = activity.then()
    except (InputError, OSError) as error:  # such as a full disk
        state.fail(activity.kind, str(error))
    finally:
        forget()
        state.running = following
