"""The Splats tab, which reads top to bottom as the job does: capture, train, result, camera, render."""

import contextlib
from pathlib import Path
from typing import ClassVar

import bpy

from ..errors import InputError
from ..settings import TrainSettings
from . import loss_curve, preferences, widgets
from .background import state, trainer
from .captures import tally, tree
from .parts import additions


class Sidebar(bpy.types.Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Splats"


class SPLATSMITH_PT_capture(Sidebar):
    bl_label = "Capture"

    def draw(self, context: bpy.types.Context) -> None:
        layout, chosen = self.layout, tally.current(context)
        if state.running and state.running.kind in ("import", "export"):
            widgets.progress(layout, state.running)
        else:
            column = layout.column(align=True)
            column.scale_y = 1 if chosen else 1.5
            column.operator("splatsmith.import_capture", icon="FILE_FOLDER")
            column.operator("splatsmith.capture_scene", icon="SCENE")
        widgets.messages(context, layout, "import")
        if chosen:
            self._draw_findings(context, chosen)
            if chosen.imported and (parent := chosen.parent):
                self._draw_photo_buttons(context, parent)
            layout.operator("splatsmith.export_capture", icon="EXPORT")
        widgets.messages(context, layout, "export")

    def _draw_findings(self, context: bpy.types.Context, chosen: tally.Tally) -> None:
        column, parent = self.layout.column(align=True), chosen.parent
        widgets.fact(column, "Name", (parent or context.scene).name)
        if facts := parent and parent.get(tree.FACTS):
            placed, unplaced = facts["photos"], len(facts["unplaced"])
            widgets.fact(column, "Photos", f"{placed:,} of {placed + unplaced:,} placed" if unplaced else f"{placed:,}")
            widgets.fact(column, "Size", facts["commonest_size"])
            widgets.fact(column, "Points", f"{facts['seed_points']:,}")
            widgets.fact(column, "Memory", f"about {facts['memory_gb']:.1f} GB")
        if deleted := len(parent.get(tree.PHOTOS, ())) - chosen.imported if parent else 0:
            widgets.fact(column, "Deleted", widgets.count(deleted, "camera"))
        if chosen.added:
            widgets.fact(column, "Added", widgets.count(chosen.added, "camera"))
        if warnings := parent and parent.get(tree.WARNINGS):
            header, body = self.layout.panel("splatsmith_warnings")
            header.label(text=widgets.count(len(warnings), "warning"), icon="ERROR", translate=False)
            for warning in warnings if body else ():
                widgets.paragraph(context, body, warning)

    def _draw_photo_buttons(self, context: bpy.types.Context, parent: bpy.types.Object) -> None:
        camera = context.scene.camera
        shown = camera.get(tree.PHOTO) if camera and camera.parent == parent else None
        column = self.layout.column(align=True)
        row = column.row(align=True)
        row.operator("splatsmith.look_through", text="", icon="TRIA_LEFT").step = -1
        row.operator("splatsmith.look_through", text=shown or "Look Through", icon="VIEW_CAMERA")
        row.operator("splatsmith.look_through", text="", icon="TRIA_RIGHT").step = 1
        if shown and context.space_data.region_3d.view_perspective == "CAMERA":
            row = column.row(align=True)
            for text, photo in ("Photo", True), ("Splat", False):
                row.operator("splatsmith.flip", text=text, depress=tree.shows_photo(camera) == photo).photo = photo


class SPLATSMITH_PT_train(Sidebar):
    bl_label = "Train"

    def draw(self, context: bpy.types.Context) -> None:
        from .installing import draw_runtime

        layout = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        if state.running and state.running.trains:
            self._draw_training(context, state.running)
        elif python := draw_runtime(context, layout):
            _draw_settings(context, layout, advanced=False)
            self._draw_buttons(context, chosen := tally.current(context))
            if chosen:
                trainer.warm_up(python)
        widgets.messages(context, layout, "train")

    def _draw_buttons(self, context: bpy.types.Context, chosen: tally.Tally | None) -> None:
        from .train import runs

        column = self.layout.column(align=True)
        widgets.main_button(column, "splatsmith.train", icon="PLAY")
        with contextlib.suppress(InputError):  # Train Splat reports it
            if chosen and runs.resumable(runs.key(context.scene, chosen.parent)):
                column.operator("splatsmith.train", text="Resume", icon="RECOVER_LAST").resume = True

    def _draw_training(self, context: bpy.types.Context, activity: state.Activity) -> None:
        widgets.progress(self.layout, activity)
        if activity.figures:
            figures, row = activity.figures[-1], self.layout.split(factor=0.58)
            column = row.column(align=True)
            widgets.fact(column, "Step", f"{figures.step:,}")
            widgets.fact(column, "Splats", f"{figures.splats:,}")
            widgets.fact(column, "PSNR", f"{figures.psnr:.1f} dB")
            widgets.fact(column, "Loss", f"{figures.loss:.3g}")
            row.box().template_icon(loss_curve.icon(context, activity.figures), scale=3.8)


class SPLATSMITH_PT_train_advanced(Sidebar):
    bl_label = "Advanced"
    bl_parent_id = "SPLATSMITH_PT_train"
    bl_options: ClassVar = {"DEFAULT_CLOSED"}

    def draw(self, context: bpy.types.Context) -> None:
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        self.layout.enabled = state.running is None
        _draw_settings(context, self.layout, advanced=True)


class SPLATSMITH_PT_result(Sidebar):
    bl_label = "Result"

    def draw(self, context: bpy.types.Context) -> None:
        layout, result = self.layout, {}
        if splat := tree.current_splat(context):
            column, result = layout.column(align=True), splat.get(tree.RESULT, {})
            widgets.fact(column, "Name", splat.name)
            widgets.fact(column, "Splats", f"{len(splat.data.points):,}")
            if "training_seconds" in result:
                ending = ", stopped" if result.get("stopped") else ""
                widgets.fact(column, "Time", state.clock(result["training_seconds"]) + ending)
            if "psnr" in result:
                widgets.fact(column, "Held Out", f"{result['psnr']:.1f} dB")
        row = layout.row(align=True)
        row.operator("splatsmith.import_splats", text="Import", icon="IMPORT")
        row.operator("splatsmith.export_splats", text="Export", icon="EXPORT")
        # The path comes from the .blend, and opening anything but a folder of our own could run a program.
        folder = Path(result.get("output", "")).parent
        if folder.parent == preferences.results_folder() and folder.is_dir():
            row.operator("wm.path_open", text="", icon="FILE_FOLDER").filepath = str(folder)


class SPLATSMITH_PT_shoot(Sidebar):
    bl_label = "Render"
    bl_order = 1  # after the camera tools

    def draw(self, context: bpy.types.Context) -> None:
        layout = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        layout.prop(context.scene.render, "engine", text="Engine")
        row = layout.row(align=True)
        row.operator("render.render", text="Image", icon="RENDER_STILL")
        row.operator("render.render", text="Animation", icon="RENDER_ANIMATION").animation = True


def _draw_settings(context: bpy.types.Context, layout: bpy.types.UILayout, advanced: bool) -> None:
    column = layout.column()
    for name, setting in TrainSettings.declared():
        if setting.advanced == advanced:
            column.prop(context.scene.splatsmith_train, name)


register, unregister = additions(
    [
        SPLATSMITH_PT_capture,
        SPLATSMITH_PT_train,
        SPLATSMITH_PT_train_advanced,
        SPLATSMITH_PT_result,
        SPLATSMITH_PT_shoot,
    ],
    handlers=dict.fromkeys(["depsgraph_update_post", "undo_post", "redo_post", "load_post"], tally.forget),
)
