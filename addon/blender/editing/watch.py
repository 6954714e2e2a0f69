"""Finishes what Blender's own Apply Transform, Set Origin, Join, Separate and Edit Mode transforms leave undone."""

import contextlib
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial

import bpy
import numpy as np

from .. import indicator, objects
from ..parts import additions
from ..pointcloud import is_splat
from . import capture_link, changes, values
from .changes import Seen
from .probes import Probe

UNDO_STEPS = 256  # Blender's most
DRAG_POLL_SECONDS = 0.1
DRAGS = "TRANSFORM_OT_", "POINTCLOUD_OT_duplicate_move"

type Finish = Callable[[bpy.types.PointCloud], None]

_seen: dict[int, Seen] = {}  # by the object's session_uid
_paused: list[None] = []
# Blender stores the undo step before any handler runs, so undo and redo can bring unfinished splats back.
_unfinished: deque[tuple[Seen, Probe, Finish]] = deque(maxlen=UNDO_STEPS)
# Nor do Edit Mode's steps hold custom properties. These are the ones that go with each state of a cloud's points.
_frames: dict[tuple[int, int], dict[str, list[float]]] = {}


@contextlib.contextmanager
def paused() -> Iterator[None]:
    """For an operator that finishes its own work."""
    bpy.context.view_layer.update()
    _paused.append(None)
    try:
        yield
    finally:
        _paused.pop()
        _seen.clear()
        bpy.context.view_layer.update()
        _look_at_the_rest()


def _watch(_scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph) -> None:
    if _paused or depsgraph.mode != "VIEWPORT":
        return
    if bpy.app.timers.is_registered(_start_over):  # timers do not run in the background
        bpy.app.timers.unregister(_start_over)
        _start_over()
    updated = [update.id for update in depsgraph.updates]
    # Reading an attribute stops it being shared with the undo steps, so the depsgraph's copies are read.
    copies = {each.original: each for each in updated if isinstance(each, bpy.types.PointCloud)}
    earlier, users = dict(_seen), dict[bpy.types.PointCloud, list[bpy.types.Object]]()
    for object in (each.original for each in updated if isinstance(each, bpy.types.Object)):
        if object.type == "POINTCLOUD":
            before = earlier.get(object.session_uid)
            if before and before.cloud_uid == object.data.session_uid and object.data not in copies:
                _seen[object.session_uid] = before.placed_as(object)
            else:
                users.setdefault(object.data, []).append(object)
    for cloud, its_users in users.items():
        _follow(its_users, copies.get(cloud, cloud), earlier)


def _follow(users: list[bpy.types.Object], copy: bpy.types.PointCloud, earlier: dict[int, Seen]) -> None:
    """Deals with a change to one cloud, which the objects share."""
    now = {object: Seen.of(object, copy) for object in users}
    known = [(object, earlier[object.session_uid]) for object in users if object.session_uid in earlier]
    if any(object.mode == "EDIT" and now[object].has_points_of(before) for object, before in known) and _is_dragging():
        if not bpy.app.timers.is_registered(_after_drag):
            bpy.app.timers.register(_after_drag)
        return
    cloud = users[0].data
    if is_splat(users[0]) and cloud.is_editable:
        if not known:
            _inherit(cloud, now[users[0]], earlier)
            capture_link.note_arrival(users[0])
        elif _finish([(object, before, now[object]) for object, before in known], earlier):
            _note_frame(cloud, now[users[0]])
            now = {object: Seen.of(object, cloud) for object in users}
    for object, seen in now.items():
        _seen[object.session_uid] = seen
        _note_frame(cloud, seen)


def _finish(users: list[tuple[bpy.types.Object, Seen, Seen]], earlier: dict[int, Seen]) -> bool:
    """Whether there was anything to finish. One user of a cloud at most has been acted on."""
    for object, before, now in users:
        cloud = object.data
        if (matrix := changes.applied(before, now)) is not None:
            _do(cloud, now, now.probe, partial(values.carry, matrix=matrix))
            capture_link.note_applied(cloud, matrix)
            return True
        if object.mode == "OBJECT" and now.count > before.count and before.cloud_uid == now.cloud_uid:
            present = {each.session_uid for each in bpy.context.scene.objects}
            gone = [seen for uid, seen in reversed(earlier.items()) if uid not in present]
            if parts := changes.joined(before, cloud, gone):
                witness = Probe.at(cloud, np.array([row for _, rows in parts for row in (rows.start, rows.stop - 1)]))
                _do(cloud, now, witness, partial(values.finish_join, parts=parts, by_blender=before.by_blender))
                return True
    for object, before, now in sorted(users, key=lambda user: user[0].mode != "EDIT")[:1]:
        if before.cloud_uid != now.cloud_uid or (matrix := changes.moved(before, now)) is None:
            break
        if object.mode == "EDIT":
            _do(object.data, now, now.moved, partial(values.carry_selected, matrix=matrix))
        elif not np.array_equal(matrix[:3, :3], np.eye(3)):  # a script's doing, and its own affair
            break
        if now.moved_count == now.count:
            capture_link.note_moved(object.data, matrix)
        return True
    return False


def _do(cloud: bpy.types.PointCloud, now: Seen, witness: Probe, finish: Finish) -> None:
    _unfinished.append((now, witness, finish))
    with indicator.shown(after=indicator.UNASKED_SECONDS):
        finish(cloud)


def _inherit(cloud: bpy.types.PointCloud, piece: Seen, earlier: dict[int, Seen]) -> None:
    """If the cloud has just been separated from another."""
    for uid, before in () if cloud.keys() else earlier.items():
        if changes.separated(before, piece) and (source := objects.with_uid(uid)) and source.mode == "EDIT":
            values.copy_properties(source.data, cloud)
            return


def _note_frame(cloud: bpy.types.PointCloud, seen: Seen) -> None:
    frame = {name: list(cloud[name]) for name in capture_link.FRAME_PROPERTIES if name in cloud}
    _frames[seen.cloud_uid, hash(seen.probe.signature)] = frame


def _is_dragging() -> bool:
    """Shapes follow when a drag ends: each step of it would take long, and one through zero would flatten them."""
    windows = bpy.context.window_manager.windows
    return any(operator.bl_idname.startswith(DRAGS) for window in windows for operator in window.modal_operators)


def _after_drag() -> float | None:
    if _is_dragging():
        return DRAG_POLL_SECONDS
    for object in filter(is_splat, bpy.data.objects):
        if object.mode == "EDIT":
            object.data.update_tag()
    return None


def _after_undo(*_: object) -> None:
    for cloud in bpy.data.pointclouds:
        for seen, witness, finish in reversed(_unfinished):
            is_candidate = (seen.cloud_uid, seen.count) == (cloud.session_uid, len(cloud.points))
            if is_candidate and Probe.at(cloud, witness.rows).signature == witness.signature:
                with indicator.shown(after=indicator.UNASKED_SECONDS):
                    finish(cloud)
                break
    _seen.clear()
    for object in bpy.data.objects:
        if object.type == "POINTCLOUD":
            seen = _seen[object.session_uid] = Seen.of(object, object.data)
            frame = _frames.get((seen.cloud_uid, hash(seen.probe.signature)))
            if frame is not None and object.data.is_editable:
                object.data.pop(capture_link.FIRST_FROM_STORED, None)
                object.data.id_properties_ensure().update(frame)


def _start_over(*_: object) -> None:
    _forget()
    _look_at_the_rest()


def _look_at_the_rest() -> None:
    for object in bpy.data.objects:
        if object.type == "POINTCLOUD" and object.session_uid not in _seen:
            _seen[object.session_uid] = seen = Seen.of(object, object.data)
            _note_frame(object.data, seen)


def _forget() -> None:
    for memory in _seen, _unfinished, _frames:
        memory.clear()


_add_handlers, _remove_handlers = additions(
    handlers={
        "depsgraph_update_post": _watch,
        "frame_change_post": _watch,
        "undo_post": _after_undo,
        "redo_post": _after_undo,
        "load_post": _start_over,
    }
)


def register() -> None:
    _add_handlers()
    bpy.app.timers.register(_start_over)  # the open file cannot be read during registration


def unregister() -> None:
    for timer in _start_over, _after_drag:
        if bpy.app.timers.is_registered(timer):
            bpy.app.timers.unregister(timer)
    _remove_handlers()
    _forget()
