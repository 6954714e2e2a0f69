"""Training a capture in the worker, and bringing the result back."""

import bpy

from ...settings import TrainSettings
from .. import properties
from ..parts import additions
from .operators import SPLATSMITH_OT_refine, SPLATSMITH_OT_train


@properties.declares(TrainSettings, options=set())
class SPLATSMITH_PG_train(bpy.types.PropertyGroup):
    """What the panel shows. Train Splat takes from here each setting that it is not given."""


register, unregister = additions(
    [SPLATSMITH_PG_train, SPLATSMITH_OT_train, SPLATSMITH_OT_refine],
    properties={(bpy.types.Scene, "splatsmith_train"): bpy.props.PointerProperty(type=SPLATSMITH_PG_train)},
)
