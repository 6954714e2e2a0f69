"""Everything that imports bpy or gpu, one module or folder a feature.

Blender waits for the modules that register something, and for all that they import at their top. So those do without
NumPy and the job client, and import the modules that do their work when they are first called.
"""

from .parts import registration

# Each has `register` and `unregister`. They are registered in this order.
FEATURES = [
    "background",
    "preferences",
    "command_line",
    "captures",
    "capture_scene",
    "train",
    "splat_files",
    "loss_curve",
    "panels",
    "updates",
    "viewport",
    "editing",
    "camera_tools",
    "render",
]

register, unregister = registration(__name__, FEATURES)
