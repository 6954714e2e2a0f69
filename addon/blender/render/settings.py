"""A scene's render settings."""

import bpy

from ...settings import RenderSettings
from .. import properties
from ..parts import additions


@properties.declares(RenderSettings, options=set())
class SPLATSMITH_PG_render(bpy.types.PropertyGroup):
    pass


def of(scene: bpy.types.Scene) -> RenderSettings:
    return properties.read(RenderSettings, scene.splatsmith_render)


register, unregister = additions(
    [SPLATSMITH_PG_render],
    properties={(bpy.types.Scene, "splatsmith_render"): bpy.props.PointerProperty(type=SPLATSMITH_PG_render)},
)
