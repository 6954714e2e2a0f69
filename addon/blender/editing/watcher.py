"""Finishes what Blender's own Apply Transform, Set Origin, Join, Separate and Edit Mode transforms leave undone."""

from collections import deque
from collections.abc import Callable
from functools import partial

import bpy
import numpy as np

from .. import indicator, objects
from ..schema import is_splat
from . import capture_link, changes, values
from .changes import Seen
from .probes import Probe

UNDO_STEPS = 256  # Blender's most
DRAG_POLL_SECONDS = 0.1
DRAGS = "TRANSFORM_OT_", "POINTCLOUD_OT_duplicate_move"

type Finish = Callable[[bpy.types.PointCloud], None]


class Watcher:
    """Of one file."""

    def __init__(self) -> None:
        self._seen: dict[int, Seen] = {}  # by the object's session_uid
        # Blender stores the undo step before any handler runs, so undo and redo can bring unfinished splats back.
        self._unfinished: deque[tuple[Seen, Probe, Finish]] = deque(maxlen=UNDO_STEPS)
        # Nor do Edit Mode's steps hold custom properties. These are those of each state of a cloud's points.
        self._frames: dict[tuple[int, int], dict[str, list[float]]] = {}

    def close(self) -> None:
        if bpy.app.timers.is_registered(_after_drag):
            bpy.app.timers.unregister(_after_drag)

    def after_update(self, depsgraph: bpy.types.Depsgraph) -> None:
        updated = [update.id for update in depsgraph.updates]
        # Reading an attribute stops it being shared with the undo steps, so the depsgraph's copies are read.
        copies = {each.original: each for each in updated if isinstance(each, bpy.types.PointCloud)}
        earlier, users = dict(self._seen), dict[bpy.types.PointCloud, list[bpy.types.Object]]()
        for object in (each.original for each in updated if isinstance(each, bpy.types.Object)):
            if object.type == "POINTCLOUD":
                before = earlier.get(object.session_uid)
                if before and before.cloud_uid == object.data.session_uid and object.data not in copies:
                    self._seen[object.session_uid] = before.placed_as(object)
                else:
                    users.setdefault(object.data, []).append(object)
        for cloud, its_users in users.items():
            self._follow(its_users, copies.get(cloud, cloud), earlier)

    def after_undo(self) -> None:
        for cloud in bpy.data.pointclouds:
            for seen, witness, finish in reversed(self._unfinished):
                is_candidate = (seen.cloud_uid, seen.count) == (cloud.session_uid, len(cloud.points))
                if is_candidate and Probe.at(cloud, witness.rows).signature == witness.signature:
                    with indicator.shown(after=indicator.UNASKED_SECONDS):
                        finish(cloud)
                    break
        self._seen.clear()
        for object in bpy.data.objects:
            if object.type == "POINTCLOUD":
                seen = self._seen[object.session_uid] = Seen.of(object, object.data)
                frame = self._frames.get((seen.cloud_uid, hash(seen.probe.signature)))
                if frame is not None and object.data.is_editable:
                    object.data.pop(capture_link.FIRST_FROM_STORED, None)
                    object.data.id_properties_ensure().update(frame)

    def look_at_the_rest(self) -> None:
        for object in bpy.data.objects:
            if object.type == "POINTCLOUD" and object.session_uid not in self._seen:
                self._seen[object.session_uid] = seen = Seen.of(object, object.data)
                self._note_frame(object.data, seen)

    def forget_objects(self) -> None:
        self._seen.clear()

    def _follow(self, users: list[bpy.types.Object], copy: bpy.types.PointCloud, earlier: dict[int, Seen]) -> None:
        """Deals with a change to one cloud, which the objects share."""
        now = {object: Seen.of(object, copy) for object in users}
        known = [(object, earlier[object.session_uid]) for object in users if object.session_uid in earlier]
        only_moved = any(object.mode == "EDIT" and now[object].has_points_of(before) for object, before in known)
        if only_moved and _is_dragging():
            if not bpy.app.timers.is_registered(_after_drag):
                bpy.app.timers.register(_after_drag)
            return
        cloud = users[0].data
        if is_splat(users[0]) and cloud.is_editable:
            if not known:
                _inherit(cloud, now[users[0]], earlier)
                capture_link.note_arrival(users[0])
            elif self._finish([(object, before, now[object]) for object, before in known], earlier):
                self._note_frame(cloud, now[users[0]])
                now = {object: Seen.of(object, cloud) for object in users}
        for object, seen in now.items():
            self._seen[object.session_uid] = seen
            self._note_frame(cloud, seen)

    def _finish(self, users: list[tuple[bpy.types.Object, Seen, Seen]], earlier: dict[int, Seen]) -> bool:
        """Whether there was anything to finish. One user of a cloud at most has been acted on."""
        for object, before, now in users:
            cloud = object.data
            if (matrix := changes.applied(before, now)) is not None:
                self._do(cloud, now, now.probe, partial(values.carry, matrix=matrix))
                capture_link.note_applied(cloud, matrix)
                return True
            if object.mode == "OBJECT" and now.count > before.count and before.cloud_uid == now.cloud_uid:
                present = {each.session_uid for each in bpy.context.scene.objects}
                gone = [seen for uid, seen in reversed(earlier.items()) if uid not in present]
                if parts := changes.joined(before, cloud, gone):
                    ends = np.array([row for _, rows in parts for row in (rows.start, rows.stop - 1)])
                    finish = partial(values.finish_join, parts=parts, by_blender=before.by_blender)
                    self._do(cloud, now, Probe.at(cloud, ends), finish)
                    return True
        for object, before, now in sorted(users, key=lambda user: user[0].mode != "EDIT")[:1]:
            if before.cloud_uid != now.cloud_uid or (matrix := changes.moved(before, now)) is None:
                break
            if object.mode == "EDIT":
                self._do(object.data, now, now.moved, partial(values.carry_selected, matrix=matrix))
            elif not np.array_equal(matrix[:3, :3], np.eye(3)):  # a script's doing, and its own affair
                break
            if now.moved_count == now.count:
                capture_link.note_moved(object.data, matrix)
            return True
        return False

    def _do(self, cloud: bpy.types.PointCloud, now: Seen, witness: Probe, finish: Finish) -> None:
        self._unfinished.append((now, witness, finish))
        with indicator.shown(after=indicator.UNASKED_SECONDS):
            finish(cloud)

    def _note_frame(self, cloud: bpy.types.PointCloud, seen: Seen) -> None:
        frame = {name: list(cloud[name]) for name in capture_link.FRAME_PROPERTIES if name in cloud}
        self._frames[seen.cloud_uid, hash(seen.probe.signature)] = frame


def _inherit(cloud: bpy.types.PointCloud, piece: Seen, earlier: dict[int, Seen]) -> None:
    """If the cloud has just been separated from another."""
    for uid, before in () if cloud.keys() else earlier.items():
        if changes.separated(before, piece) and (source := objects.with_uid(uid)) and source.mode == "EDIT":
            values.copy_properties(source.data, cloud)
            return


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
