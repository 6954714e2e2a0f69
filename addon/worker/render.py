"""The job that renders a splat file without Blender."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from PIL import Image, ImageColor

from ..capture import Capture
from ..errors import InputError
from ..files import replacing
from ..formats.any_format import read_splats
from ..jobs.jobs import RenderJob
from ..jobs.reporter import Reporter
from ..settings import TurntableSettings
from ..splats import Bytes, Camera, Doubles, Floats, Splats
from ..splats.paths import Orbit
from .capture_input import open_capture
from .importing import importing_torch

STILLS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}
VIDEO = ".mp4"
USUAL_FOV, WIDEST_FOV = 45.0, 120.0  # degrees
JPEG_QUALITY = 95
VIDEO_CRF = 17  # x264's loss is hard to see from here down
NEAR_SHARE = 0.04  # of the camera's distance. Nearer splats are floaters, which would fill the picture


def render(job: RenderJob, reporter: Reporter) -> dict[str, Any]:
    output, settings = Path(job.output), job.settings
    suffix = output.suffix.lower()
    _check(output, settings)
    background = _background(settings.background, suffix)
    splats = read_splats(Path(job.scene), reporter.note)
    if not len(splats):
        raise InputError(f"{job.scene}: holds no splats")
    capture = open_capture(Path(job.capture), reporter) if job.capture else None
    settings = replace(settings, fov=settings.fov or _usual_fov(capture))
    orbit = _orbit(splats, capture, settings)
    count = settings.frames if suffix == VIDEO else 1

    with replacing(output) as stream:
        frames = _frames(splats, orbit, count, background, settings, reporter)
        if suffix == VIDEO:
            _write_video(stream, frames, settings)
        else:
            Image.fromarray(next(frames)).save(stream, STILLS[suffix], quality=JPEG_QUALITY)
    return {"output": job.output, "frames": count, "stopped": False}


def _check(output: Path, settings: TurntableSettings) -> None:
    if output.suffix.lower() not in {*STILLS, VIDEO}:
        raise InputError(f"{output}: the output's name must end in .png, .jpg or .mp4")
    if output.is_dir():
        raise InputError(f"{output}: is a folder; name a file to write")
    if output.suffix.lower() == VIDEO and (settings.width % 2 or settings.height % 2):
        raise InputError(f"{output}: a video's width and height must be even, not {settings.width}x{settings.height}")


def _background(name: str, suffix: str) -> Doubles | None:
    if name == "transparent":
        if suffix != ".png":
            raise InputError("only a .png can have a transparent background")
        return None
    try:
        return np.array(ImageColor.getcolor(name, "RGB"), np.float64) / 255
    except ValueError as error:
        raise InputError(f"background must be a colour's name, #rrggbb or transparent, not {name!r}") from error


def _usual_fov(capture: Capture | None) -> float:
    if capture is None:
        return USUAL_FOV
    slope = np.median([view.camera.height / 2 / view.camera.focal[1] for view in capture.views])
    return min(math.degrees(2 * math.atan(slope)), WIDEST_FOV)


def _focal(settings: TurntableSettings) -> float:
    return settings.height / 2 / math.tan(math.radians(settings.fov) / 2)


def _orbit(splats: Splats, capture: Capture | None, settings: TurntableSettings) -> Orbit:
    axis = "-y" if settings.up == "auto" else settings.up
    up = np.eye(3)["xyz".index(axis[-1])] * (-1 if axis[0] == "-" else 1)
    if settings.up == "auto" and (known := capture.up if capture else splats.up) is not None:
        up = known
    orbit = Orbit.around(splats, up, 2 * math.atan(min(settings.width, settings.height) / 2 / _focal(settings)))
    if capture:
        orbit = Orbit.among([view.camera for view in capture.views], up, guess=orbit.target)
    return orbit.moved(math.radians(settings.azimuth), math.radians(settings.elevation), settings.distance)


def _frames(
    splats: Splats,
    orbit: Orbit,
    count: int,
    background: Doubles | None,
    settings: TurntableSettings,
    reporter: Reporter,
) -> Iterator[Bytes]:
    with importing_torch():
        from ..raster import Renderer, open_device

    renderer = Renderer(splats, open_device(settings.device, reporter.note))
    width, height, focal = settings.width, settings.height, _focal(settings)
    reporter.stage("Rendering")
    for index in range(count):
        camera = Camera(width, height, (focal, focal), (width / 2, height / 2), orbit.camera_from_world(index / count))
        picture = renderer.render(camera, NEAR_SHARE * orbit.distance)
        reporter.progress_or_stop(index + 1, count)
        yield _finished(picture.colour.cpu().numpy(), picture.alpha.cpu().numpy()[..., None], background)


def _finished(colour: Floats, alpha: Floats, background: Doubles | None) -> Bytes:
    if background is None:
        values = np.dstack([colour / np.maximum(alpha, 1e-6), alpha])
    else:
        values = colour + (1 - alpha) * background.astype(np.float32)
    return np.ascontiguousarray(255 * values.clip(0, 1) + 0.5, np.uint8)


def _write_video(stream: BinaryIO, frames: Iterable[Bytes], settings: TurntableSettings) -> None:
    """H.264 as every player takes it, tagged so that none has to guess its colours."""
    import av
    from av.video.reformatter import ColorRange, Colorspace

    tags = "colorprim=bt709:transfer=iec61966-2-1:colormatrix=bt709"
    with av.open(stream, "w", format="mp4") as container:
        video = container.add_stream("libx264", settings.fps, {"crf": str(VIDEO_CRF), "x264-params": tags})
        assert isinstance(video, av.VideoStream)
        video.cctx.width, video.cctx.height, video.cctx.pix_fmt = settings.width, settings.height, "yuv420p"
        for pixels in frames:
            frame = av.VideoFrame.from_ndarray(pixels, format="rgb24").reformat(
                format="yuv420p", dst_colorspace=Colorspace.ITU709, dst_color_range=ColorRange.MPEG
            )
            container.mux(video.encode(frame))
        container.mux(video.encode())
