"""A scene's render settings."""

import bpy

from ...settings import RenderSettings
from .. import properties


@properties.declares(RenderSettings, options=set())
class SPLATSMITH_PG_render(bpy.types.PropertyGroup):
    pass


def of(scene: bpy.types.Scene) -> RenderSettings:
    return properties.read(RenderSettings, scene.splatsmith_render)


def register() -> None:
    bpy.utils.register_class(SPLATSMITH_PG_render)
    bpy.types.Scene.splatsmith_render = bpy.props.PointerProperty(type=SPLATSMITH_PG_render)


def unregister() -> None:
    del bpy.types.Scene.splatsmith_render
    bpy.utils.unregister_class(SPLATSMITH_PG_render)
