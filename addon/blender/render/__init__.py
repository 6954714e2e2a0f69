"""Final frames: the Splatsmith engine, and splats in the frames of every other engine."""

from ..parts import registration

register, unregister = registration(__name__, ["link", "settings", "engine", "hooks", "panel"])
