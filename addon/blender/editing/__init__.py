"""Cropping, cleaning, selecting, joining and transforming splats, and keeping Blender's own tools right for them."""

from ..parts import registration

register, unregister = registration(__name__, ["watch", "crops", "operators", "selection_operators", "panel"])
