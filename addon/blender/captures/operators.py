"""Import Capture, Export Capture, and stepping through a capture's photos."""

import bpy

from ...errors import InputError
from .. import objects, properties
from ..background import state
from ..background.operators import JobOperator
from . import framing, tree


class SPLATSMITH_OT_import_capture(JobOperator):
    """Add the cameras and points of a folder of photos, a video, a COLMAP model or a transforms.json"""

    bl_idname = "splatsmith.import_capture"
    bl_label = "Import Capture"
    kind = "import"

    filepath: bpy.props.StringProperty(subtype="FILE_PATH", options={"PATH_SUPPORTS_BLEND_RELATIVE"})
    upright: bpy.props.BoolProperty(
        name="Stand Upright",
        description="Stand the capture on the floor at a handy size. Otherwise keep its coordinates",
        default=True,
    )

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def start(self, context: bpy.types.Context) -> state.Activity:
        from .importing import start_import

        if not self.filepath:
            raise InputError("Choose a folder of photos, a video, or any file of a model")
        return start_import(objects.absolute(self.filepath), upright=self.upright, take_camera=True)


class SPLATSMITH_OT_export_capture(JobOperator):
    """Save the cameras as they stand in the scene, with their photos and points, into a folder for other programs"""

    bl_idname = "splatsmith.export_capture"
    bl_label = "Export Capture"
    kind = "export"

    filepath: properties.picked_path("FILE_PATH")
    format: bpy.props.EnumProperty(
        name="Format",
        items=[
            ("COLMAP", "COLMAP", "A binary model in sparse/0"),
            ("COLMAP_TEXT", "COLMAP Text", "A text model in sparse/0"),
            ("TRANSFORMS", "transforms.json", "As nerfstudio and instant-ngp read it. A .json name also chooses this"),
        ],
    )
    overwrite: bpy.props.BoolProperty(
        name="Overwrite", description="Replace the model that is already there", options={"SKIP_SAVE"}
    )

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        from . import members

        if not (tree.current(context) or members.current(context)):
            cls.poll_message_set("Import a capture, or give cameras their photos as backgrounds")
            return False
        return super().poll(context)

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        parent = tree.current(context)
        self.filepath = f"{bpy.path.clean_name(parent.name if parent else context.scene.name)}-export"
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def start(self, context: bpy.types.Context) -> state.Activity:
        from .exporting import start_export

        if not self.filepath:
            raise InputError("Choose a folder for the capture")
        return start_export(context, objects.absolute(self.filepath), self.format, self.overwrite)


class SPLATSMITH_OT_look_through(bpy.types.Operator):
    """Look through the capture's cameras"""

    bl_idname = "splatsmith.look_through"
    bl_label = "Look Through"

    step: bpy.props.IntProperty(name="Step", description="How many photos to move on by", options={"SKIP_SAVE"})

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return tree.has_photos(tree.current(context))

    def execute(self, context: bpy.types.Context) -> set[str]:
        scene, cameras = context.scene, tree.cameras_of(tree.current(context))
        index = 0
        if scene.camera in cameras:
            index = (cameras.index(scene.camera) + self.step) % len(cameras)
            for background in scene.camera.data.background_images:
                if background.image and not background.image.is_dirty:
                    background.image.buffers_free()  # or leafing through the photos fills the memory
        scene.camera = cameras[index]
        framing.follow_camera(scene)
        objects.look_through(context, scene.camera)
        return {"FINISHED"}


class SPLATSMITH_OT_flip(bpy.types.Operator):
    """Choose whether the capture's cameras show their photos or the splat"""

    bl_idname = "splatsmith.flip"
    bl_label = "Flip Photo and Splat"

    photo: bpy.props.BoolProperty(
        name="Photo", description="Show the photo. If not given, show the other of the two", options={"SKIP_SAVE"}
    )

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return tree.has_photos(tree.current(context))

    def execute(self, context: bpy.types.Context) -> set[str]:
        cameras = tree.cameras_of(tree.current(context))
        given = self.properties.is_property_set("photo")
        tree.show_photos(cameras, self.photo if given else not any(map(tree.shows_photo, cameras)))
        return {"FINISHED"}
