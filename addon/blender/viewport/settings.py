"""How an object's splats are shown, and by whom."""

import bpy

from ..parts import additions
from ..schema import DISPLAY_TYPE, drawn_by_blender, holds_splats

BLENDER_HAS_SPLATS = "type" in bpy.types.PointCloud.bl_rna.properties

DISPLAYS = [  # named as in drawing.Display. The numbers are what a .blend stores
    ("COLOR", "Color", "The splats as they were trained", 0),
    ("DEPTH", "Depth", "Near splats light, far splats dark", 1),
    ("POINTS", "Points", "A dot at the center of each splat", 2),
    ("ELLIPSOIDS", "Ellipsoids", "The shape of each splat, except the faintest", 3),
]
RENDERERS = [
    ("SPLATSMITH", "Splatsmith", "Sorted and blended as in training", 0),
    ("BLENDER", "Blender", "Blender's own Gaussian splats", 1),
]


def _set_renderer(cloud: bpy.types.PointCloud, to_blender: int) -> None:
    from ..pointcloud import set_drawn_by_blender

    set_drawn_by_blender(cloud, bool(to_blender))
    for object in bpy.data.objects:
        if object.data == cloud:
            object.display_type = "TEXTURED" if to_blender else DISPLAY_TYPE


def _adopt_orphans(*_: object) -> None:
    """Blender 5.2 takes the splats that 5.3 imported for plain points, and would draw spheres over ours."""
    for cloud in bpy.data.pointclouds:
        if holds_splats(cloud) and not drawn_by_blender(cloud) and "radius" not in cloud.attributes:
            from ..pointcloud import hide_spheres

            hide_spheres(cloud)


_properties = {
    (bpy.types.Object, "splatsmith_display"): bpy.props.EnumProperty(
        name="Display As", description="How the viewport shows these splats", items=DISPLAYS, options=set()
    )
}
if BLENDER_HAS_SPLATS:
    # Nothing is stored: the point cloud's own type decides, so the two renderers can never both draw it.
    _properties[bpy.types.PointCloud, "splatsmith_renderer"] = bpy.props.EnumProperty(
        name="Drawn By",
        description="Which renderer draws these splats",
        items=RENDERERS,
        options=set(),
        get=lambda cloud: int(drawn_by_blender(cloud)),
        set=_set_renderer,
    )

register, unregister = additions(
    handlers=dict.fromkeys(["load_post", "blend_import_post"], _adopt_orphans), properties=_properties
)
