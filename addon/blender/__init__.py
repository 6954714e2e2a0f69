"""Everything that imports bpy or gpu, one module or folder a feature."""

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
    "drawing",
    "viewport",
    "editing",
    "camera_tools",
    "render",
]

register, unregister = registration(__name__, FEATURES)
