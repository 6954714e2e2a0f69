"""From a video to photos. PyAV is imported only when one is opened."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from ..errors import InputError
from ..files import replacing
from ..splats import Bytes
from ..threads import CORES, in_order
from .frame_choice import choose_frames
from .hdr import HDR_TRANSFERS, tone_map
from .photo_files import SHOWN_FROM_STORED, SIDEWAYS
from .sharpness import judged_size

if TYPE_CHECKING:
    from av import VideoFrame, VideoStream
    from av.container import InputContainer

VIDEO_SUFFIXES = {".mp4", ".mov", ".m4v", ".mkv", ".webm", ".avi"}
# FFmpeg goes by content, and also knows playlists, which would have it open other files.
CONTAINERS = {"format_whitelist": "mov,matroska,avi", "protocol_whitelist": "file"}
JPEG_QUALITY = 95
MOST_WRITERS = 4  # each holds a frame at its full size
UNSPECIFIED = 2  # as a frame's colour space
TALLEST_STANDARD_DEFINITION = 576
# The signs of a display matrix's upper left -> the EXIF orientation that means the same.
ORIENTATIONS = {
    (-1, 0, 0, 1): 2,
    (-1, 0, 0, -1): 3,
    (1, 0, 0, -1): 4,
    (0, 1, 1, 0): 5,
    (0, 1, -1, 0): 6,
    (0, -1, -1, 0): 7,
    (0, -1, 1, 0): 8,
}


@dataclass(frozen=True)
class Footage:
    codec: str
    frames: int
    seconds: float
    stored_size: tuple[int, int]  # in square pixels
    orientation: int  # as in EXIF
    hdr: str | None  # "HLG" or "PQ"

    @property
    def size(self) -> tuple[int, int]:
        """As it is shown."""
        return self.stored_size[::-1] if self.orientation in SIDEWAYS else self.stored_size


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES and not path.is_dir()


def read_footage(video: Path) -> Footage:
    """What a video holds. Only its first frame is decoded."""
    with open_video(video) as (container, stream):
        if any(entry.pos + entry.size > (container.size or 0) for entry in stream.index_entries):
            raise InputError(f"{video}: is cut short; copy it from the camera again")
        first, frames, times = None, 0, []
        for packet in container.demux(stream):  # few headers give the count, and those of trimmed videos overstate it
            first = first or next(iter(packet.decode()), None)
            if packet.size and not packet.is_discard:
                frames += 1
                times += [packet.pts or 0, (packet.pts or 0) + (packet.duration or 0)]
        if first is None or not frames:
            raise InputError(f"{video}: holds no frames")
        seconds = (max(times) - min(times)) * float(stream.time_base)
        size = round(first.width * float(stream.sample_aspect_ratio or 1)), first.height
        codec = stream.codec_context.codec.canonical_name
        return Footage(codec, frames, seconds, size, _orientation(first), HDR_TRANSFERS.get(first.color_trc))


def extract_frames(video: Path, folder: Path, progress: Callable[[int, int], None]) -> list[Path]:
    """Writes sharp frames, spread by how far the camera moved, as upright JPEGs whose names sort by time.

    `progress` gets the number of frames read and their total, and may raise to cancel.
    """
    footage = read_footage(video)

    def write(chosen: tuple[int, "VideoFrame"]) -> Path:
        number, frame = chosen
        write_frame(frame, footage, path := folder / f"frame_{number:07}.jpg")
        return path

    with open_video(video) as (container, stream):
        stream.codec_context.thread_type = "AUTO"
        frames = _with_greys(container.decode(stream), footage, progress)
        paths = list(in_order(write, choose_frames(frames, footage.frames), min(MOST_WRITERS, CORES), ahead=1))
    if len(paths) < 2:
        raise InputError(f"{video}: shows no movement. Walk slowly around the subject while you record")
    return paths


@contextmanager
def open_video(video: Path) -> Iterator[tuple["InputContainer", "VideoStream"]]:
    import av
    from av.stream import Disposition

    try:
        with av.open(video, container_options=CONTAINERS) as container:
            stream = container.streams.best("video")
            if not isinstance(stream, av.VideoStream) or Disposition.attached_pic in stream.disposition:
                raise InputError(f"{video}: holds no video")
            yield container, stream
    except av.error.DecoderNotFoundError as error:
        raise InputError(f"{video}: its codec cannot be read; export it as H.264 or HEVC") from error
    except av.FFmpegError as error:
        if isinstance(error, FileNotFoundError | IsADirectoryError | PermissionError):
            raise InputError(f"{video}: cannot be read: {error.strerror}") from error
        raise InputError(f"{video}: is cut short, damaged or not a video; copy it from the camera again") from error


def _orientation(frame: "VideoFrame") -> int:
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return 1
    return ORIENTATIONS.get(tuple(np.sign(np.frombuffer(matrix, np.int32)[[0, 1, 3, 4]]).tolist()), 1)


def _with_greys(
    frames: Iterator["VideoFrame"], footage: Footage, progress: Callable[[int, int], None]
) -> Iterator[tuple["VideoFrame", Bytes]]:
    from av.video.reformatter import VideoReformatter

    reformatter, size = VideoReformatter(), judged_size(footage.stored_size)
    for done, frame in enumerate(frames, 1):
        progress(min(done, footage.frames), footage.frames)
        grey = reformatter.reformat(frame, *size, "gray", interpolation="AREA", threads=1)
        yield frame, np.asarray(grey.to_ndarray(), np.uint8)


def write_frame(frame: "VideoFrame", footage: Footage, path: Path) -> None:
    from av.video.reformatter import Interpolation

    # Players take untagged HD video for BT.709, and FFmpeg for BT.601.
    untagged_hd = frame.colorspace == UNSPECIFIED and min(frame.width, frame.height) > TALLEST_STANDARD_DEFINITION
    planar = frame.reformat(
        *footage.stored_size,
        "gbrp16le" if footage.hdr else "gbrp",  # with these flags, packed RGB is slow, and overflows at 16 bits
        src_colorspace="ITU709" if untagged_hd else None,
        src_color_range=frame.color_range,
        interpolation=Interpolation.BILINEAR | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT,
        threads=1,
    )
    if footage.hdr:
        picture = Image.fromarray(tone_map(np.asarray(planar.to_ndarray(), np.uint16), footage.hdr))
    else:
        green, blue, red = (
            Image.frombuffer("L", footage.stored_size, np.frombuffer(plane, np.uint8), "raw", "L", plane.line_size, 1)
            for plane in planar.planes
        )
        picture = Image.merge("RGB", (red, green, blue))
    if footage.orientation in SHOWN_FROM_STORED:
        picture = picture.transpose(SHOWN_FROM_STORED[footage.orientation])
    with replacing(path) as stream:
        picture.save(stream, "JPEG", quality=JPEG_QUALITY)
