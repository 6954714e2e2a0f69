"""Sets a scene up when any render starts, and puts it back afterwards.

F12 renders in a thread, where changing datablocks would race with the interface. So that thread asks a timer to make
the changes, and waits.
"""

import sys
import threading
from queue import SimpleQueue
from typing import TYPE_CHECKING

import bpy

from ..parts import additions
from . import complaints, compositing, engine, loans, reflections, settings, single_layer, twins

if TYPE_CHECKING:
    from concurrent.futures import Future

POLL_SECONDS = 0.1
PATIENCE_SECONDS = 30.0  # the main thread may itself be waiting for the render to end

_requests: SimpleQueue[tuple[bpy.types.Scene, "Future[None]"]] = SimpleQueue()
_open_renders = 0  # a sequencer's scene strips render inside its own render
_needs_tidying = False
_is_single_layer = False


def _set_up(scene: bpy.types.Scene) -> None:
    _take_down()
    shots = _shots(scene)
    only_layer = single_layer.layer_of(scene) if _is_single_layer else None
    sources = {source for shot in shots for source in compositing.wire(shot, only_layer)}
    for source in sources:
        reflections.lend(source)
    if bpy.app.background:
        engine.need_gpu(any(settings.of(each).method == "gpu" for each in shots | sources))


def _set_up_job(scene: bpy.types.Scene) -> None:
    if _is_single_layer and single_layer.job_is_animation() and twins.needs_twin(scene):
        _take_down()
        complaints.complain(f"{scene.name}: this animation has no splats. Turn off Render Single Layer")
        return
    _set_up(scene)
    if _is_single_layer:
        single_layer.render_twin(scene)


def _shots(scene: bpy.types.Scene) -> set[bpy.types.Scene]:
    """The scene, and those of its sequencer's strips. By the time a strip renders, it is too late to wire it."""
    shots, waiting = set(), [scene]
    while waiting:
        shots.add(shot := waiting.pop())
        for strip in shot.sequence_editor.strips_all if _is_edit(shot) else ():
            if strip.type == "SCENE" and strip.scene and not strip.mute:
                if strip.scene_camera not in (None, strip.scene.camera) and twins.needs_twin(strip.scene):
                    complaints.complain(f"{strip.name}: splats follow the scene's camera, not the strip's. Use markers")
                waiting += {strip.scene} - shots
    return shots


def _is_edit(scene: bpy.types.Scene) -> bool:
    """Whether its frames come from its sequencer, and not from its camera."""
    editor = scene.render.use_sequencer and scene.sequence_editor
    return bool(editor) and any(strip.type != "SOUND" for strip in editor.strips)


def _take_down(keep_users_wiring: bool = False) -> None:
    """Editing the compositor after F12 composites the frame again, for which it still needs the splats."""
    reflections.take_back()
    loans.give_back()
    compositing.remove_plain_trees()
    if not (keep_users_wiring and compositing.is_wired_to_users_nodes()):
        compositing.unwire()


def _on_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


def _started(scene: bpy.types.Scene, *_: object) -> None:
    global _open_renders, _is_single_layer
    _open_renders += 1
    if _open_renders > 1:
        return
    is_from_command_line = bpy.app.background and sys._getframe().f_back is None  # -a and -f render every layer
    complaints.interrupting = is_from_command_line
    _is_single_layer = scene.render.use_single_layer and not (is_from_command_line or _is_edit(scene))
    if _on_main_thread():
        _set_up(scene)
        return
    from concurrent.futures import Future

    done: Future[None] = Future()
    _requests.put((scene, done))
    try:
        done.result(PATIENCE_SECONDS)
    except TimeoutError:
        if not done.cancel():
            done.result()


def _frame_began(scene: bpy.types.Scene, *_: object) -> None:
    if _is_single_layer and _on_main_thread():
        single_layer.render_twin(scene)


def _frame_ended(scene: bpy.types.Scene, *_: object) -> None:
    if scene.session_uid in twins.awaited and not _is_edit(scene):
        complaints.complain(f"{scene.name}: this frame has no splats. Render the scene, not one layer of it")


def _ended(*_: object) -> None:
    global _open_renders, _needs_tidying
    _open_renders = max(0, _open_renders - 1)
    if _open_renders == 0:
        if _on_main_thread():
            _take_down()
        else:
            _needs_tidying = True


def _serve() -> float:
    global _needs_tidying
    while not _requests.empty():
        scene, done = _requests.get()
        if done.set_running_or_notify_cancel():
            try:
                done.set_result(_set_up_job(scene))  # type: ignore[func-returns-value]
            except Exception as error:
                done.set_exception(error)
    if _needs_tidying and not bpy.app.is_job_running("RENDER"):
        _needs_tidying = False
        _take_down(keep_users_wiring=True)
    complaints.show()
    return POLL_SECONDS


def _leave_no_trace(*_: object) -> None:
    if not (_open_renders or bpy.app.is_job_running("RENDER")):
        _take_down()


_add_handlers, _remove_handlers = additions(
    handlers={
        "render_init": _started,
        "render_pre": _frame_began,
        "render_post": _frame_ended,
        "render_complete": _ended,
        "render_cancel": _ended,
        "save_pre": _leave_no_trace,
        "load_post": _leave_no_trace,
        "undo_post": _leave_no_trace,
        "redo_post": _leave_no_trace,
    }
)


def register() -> None:
    _add_handlers()
    bpy.app.timers.register(_serve, persistent=True)


def unregister() -> None:
    _remove_handlers()
    if bpy.app.timers.is_registered(_serve):
        bpy.app.timers.unregister(_serve)
    if hasattr(bpy.data, "scenes"):  # not while Blender restricts add-ons' access
        _leave_no_trace()
