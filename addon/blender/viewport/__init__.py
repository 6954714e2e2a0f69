"""Splats in the 3D viewport: drawing, selecting, and their display settings."""

from ..parts import registration

register, unregister = registration(__name__, ["settings", "handler", "select", "panel"])
