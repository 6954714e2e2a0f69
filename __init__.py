"""Splatsmith: photos in, a Gaussian splat in the Blender scene.

Nothing is imported until Blender asks, so the worker and the command line never load bpy.
"""


def register() -> None:
    from .addon import blender

    blender.register()


def unregister() -> None:
    from .addon import blender

    blender.unregister()
