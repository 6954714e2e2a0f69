"""Shaders from the files in glsl/, and the geometry that they draw."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import gpu
import numpy as np

from ...errors import InputError
from ...splats import Floats

FOLDER = Path(__file__).with_name("glsl")


def source(*names: str) -> str:
    return "\n".join((FOLDER / f"{name}.glsl").read_text("utf-8") for name in names)


def describe(defines: Mapping[str, int] | None = None, **uniforms: str) -> gpu.types.GPUShaderCreateInfo:
    """The start of a shader, with uniforms given as name=type."""
    info = gpu.types.GPUShaderCreateInfo()
    for name, value in (defines or {}).items():
        info.define(name, str(value))
    for name, kind in uniforms.items():
        info.push_constant(kind, name)
    return info


@contextmanager
def state(blend: str, *, write_depth: bool = False) -> Iterator[None]:
    """Blends and tests depth, then leaves the caller's state as it was, and no shader bound.

    Blender binds the last shader again after some work of its own, and crashes if that has been freed since.
    """
    before = gpu.state.blend_get(), gpu.state.depth_test_get(), gpu.state.depth_mask_get()
    gpu.state.blend_set(blend)
    gpu.state.depth_test_set("LESS_EQUAL")
    gpu.state.depth_mask_set(write_depth)
    try:
        yield
    finally:
        gpu.shader.unbind()
        gpu.state.blend_set(before[0])
        gpu.state.depth_test_set(before[1])
        gpu.state.depth_mask_set(before[2])


def screen_shader(info: gpu.types.GPUShaderCreateInfo, *fragment: str) -> gpu.types.GPUShader:
    """A shader for `screen_triangle`, whose fragments write depth."""
    varyings = gpu.types.GPUStageInterfaceInfo("screen")
    varyings.smooth("VEC2", "uv")
    info.vertex_in(0, "VEC2", "position")
    info.vertex_out(varyings)
    info.depth_write("ANY")
    info.vertex_source(source("screen.vert"))
    info.fragment_source(source(*fragment))
    return gpu.shader.create_from_info(info)


def screen_triangle() -> gpu.types.GPUBatch:
    return gpu.types.GPUBatch(type="TRIS", buf=vertices("position", np.array([[0, 0], [2, 0], [0, 2]], np.float32)))


def vertices(name: str, values: np.ndarray) -> gpu.types.GPUVertBuf:
    """A buffer of one attribute, from float32 or int32 values (n, components)."""
    kind, fetch = ("F32", "FLOAT") if values.dtype == np.float32 else ("I32", "INT")
    layout = gpu.types.GPUVertFormat()
    layout.attr_add(id=name, comp_type=kind, len=values.shape[1], fetch_mode=fetch)
    buffer = gpu.types.GPUVertBuf(layout, len(values))
    buffer.attr_fill(name, values)
    return buffer


def texture_of(values: Floats, format: str) -> gpu.types.GPUTexture:
    """A texture of contiguous values (height, width, channels)."""
    data = gpu.types.Buffer("FLOAT", values.size, values.reshape(-1))
    return texture(values.shape[1], values.shape[0], format, data=data)


def texture(width: int, height: int, format: str, **content: gpu.types.Buffer) -> gpu.types.GPUTexture:
    """One whose size follows the number of splats."""
    try:
        return gpu.types.GPUTexture((width, height), format=format, **content)
    except RuntimeError as error:
        raise InputError("The graphics card has no room for these splats. Hide, crop or reduce some") from error
