"""Everything that imports bpy or gpu, one module or folder a feature."""

from importlib import import_module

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
    "camera_tools",
    "render",
]


def register() -> None:
    for name in FEATURES:
        import_module(f".{name}", __package__).register()


def unregister() -> None:
    for name in reversed(FEATURES):
        import_module(f".{name}", __package__).unregister()
