"""The SPLATSMITH render engine."""

from typing import TYPE_CHECKING

import bpy

from ...errors import InputError
from . import settings, twins
from .complaints import complain

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from .painter import GpuPainter, Painter

MISSING = [[[1, 0, 1, 1]]]  # as Blender shows a missing texture


class SplatsmithEngine(bpy.types.RenderEngine):
    bl_idname = twins.ENGINE
    bl_label = "Splatsmith"
    bl_use_gpu_context = True
    bl_use_eevee_viewport = True
    bl_use_shading_nodes_custom = False

    _gpu_painter: "GpuPainter | None" = None  # Blender keeps an engine with a GPU context for a whole animation

    def update_render_passes(
        self, scene: bpy.types.Scene | None = None, layer: bpy.types.ViewLayer | None = None
    ) -> None:
        self.register_pass(scene, layer, "Combined", 4, "RGBA", "COLOR")
        if layer and layer.use_pass_z:
            self.register_pass(scene, layer, "Depth", 1, "Z", "VALUE")

    def render(self, depsgraph: bpy.types.Depsgraph) -> None:
        from .exposure import Exposure

        twins.note_rendered(depsgraph.scene)
        try:
            if depsgraph.scene.render.use_multiview:
                raise InputError("Splats cannot be rendered with Stereoscopy. Render each eye with its own camera")
            rgba, depth = Exposure(self, depsgraph, self._painter(depsgraph.scene)).develop()
        except Exception as error:  # left to Blender, any of them would be printed and an empty frame saved
            self._fail(depsgraph, str(error))
            if not isinstance(error, InputError):
                raise
        else:
            self._deliver(depsgraph.view_layer.name, {"Combined": rgba, "Depth": depth})

    def _fail(self, depsgraph: bpy.types.Depsgraph, cause: str) -> None:
        if twins.is_twin(depsgraph.scene):  # its error would not keep the frame from being saved
            complain(cause)
            self._deliver(depsgraph.view_layer.name, {"Combined": MISSING})
        else:
            self.report({"ERROR"}, cause)
            self.error_set(cause)

    def _painter(self, scene: bpy.types.Scene) -> "Painter":
        from .kernels import KernelPainter
        from .painter import GpuPainter

        chosen = settings.of(scene)
        if chosen.method == "kernels":
            return KernelPainter(chosen.device)
        self._gpu_painter = self._gpu_painter or GpuPainter()
        return self._gpu_painter

    def _deliver(self, layer: str, passes: dict[str, "ArrayLike"]) -> None:
        import numpy as np

        # Blender cuts it to the border.
        result = self.begin_result(0, 0, self.resolution_x, self.resolution_y, layer=layer)
        for target in result.layers[0].passes:
            if target.name in passes:
                shape = result.resolution_y, result.resolution_x, target.channels
                values = np.broadcast_to(np.atleast_3d(passes[target.name]), shape)
                target.rect.foreach_set(np.ascontiguousarray(values[::-1], np.float32).ravel())
        self.end_result(result)


def need_gpu(needed: bool) -> None:
    """Blender will not start an engine that asks for a GPU on a machine with none, and asks only at registration."""
    if SplatsmithEngine.bl_use_gpu_context != needed:
        unregister()
        SplatsmithEngine.bl_use_gpu_context = needed
        register()


def register() -> None:
    bpy.utils.register_class(SplatsmithEngine)


def unregister() -> None:
    bpy.utils.unregister_class(SplatsmithEngine)
