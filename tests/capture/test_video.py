from fractions import Fraction

import av
import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageFilter, ImageOps

from splatsmith.addon.capture.hdr import tone_map
from splatsmith.addon.capture.photo_files import decode
from splatsmith.addon.capture.video import extract_frames, read_footage
from splatsmith.addon.errors import InputError
from splatsmith.addon.formats.lineup import Addition, Lineup, write_lineup
from splatsmith.addon.jobs.reporter import Reporter
from splatsmith.addon.worker.scene_input import scene_capture
from splatsmith.tests.synthetic import orbit

TRANSFERS = {"PQ": 16, "HLG": 18}


def mosaic(seed, size=(128, 96)):
    """Grainy blocks of colour, all darker than where tone mapping starts to squeeze."""
    random = np.random.default_rng(seed)
    blocks = random.integers(40, 170, (3, 4, 3), np.uint8).repeat(16, 0).repeat(16, 1)
    grain = random.integers(0, 30, (48, 64, 1), np.uint8)
    return Image.fromarray(blocks + grain).resize(size, Image.Resampling.NEAREST)


def error(picture, expected):
    """Over the middles of the blocks, away from the edges that halved chroma softens."""
    assert picture.size == expected.size
    found, wanted = (np.asarray(each.resize((12, 9), Image.Resampling.BOX), float) for each in (picture, expected))
    return np.abs(found - wanted)[1::3, 1::3].mean()


def hdr_signal(picture, transfer):
    """BT.2408's mapping of an SDR picture into HDR, with its white at 203 nits."""
    wide = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]
    nits = 203 * (np.asarray(picture) / 255) ** 2.4 @ np.transpose(wide)
    if transfer == "PQ":
        power = (nits / 10_000) ** 0.1593017578125
        signal = ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375
    else:
        scene = nits / 1000 * (nits @ [0.2627, 0.6780, 0.0593] / 1000)[..., None] ** (-1 / 6)
        bright = 0.17883277 * np.log(12 * scene.clip(1 / 12) - 0.28466892) + 0.55991073
        signal = np.where(scene < 1 / 12, np.sqrt(3 * scene), bright)
    return np.round(65535 * signal).astype(np.uint16)


def record(path, pictures, *, hdr=None, full=False, space="ITU709", tagged=True, turn=None, times=None, **options):
    with av.open(path, "w", options=options) as container:
        quality = {"crf": "8", "preset": "veryfast"} | ({"x265-params": "log-level=0"} if hdr else {})
        stream = container.add_stream("libx265" if hdr else "libx264", 30, options=quality)
        codec = stream.cctx
        (codec.width, codec.height), codec.pix_fmt = pictures[0].size, "yuv420p10le" if hdr else "yuv420p"
        codec.time_base, codec.color_range = Fraction(1, 30), 1 + full
        if hdr:
            codec.colorspace, codec.color_primaries, codec.color_trc = 9, 9, TRANSFERS[hdr]
        elif tagged:
            codec.colorspace = {"ITU709": 1, "ITU601": 6}[space]
        if turn:
            stream.set_display_rotation(*turn)
        for time, picture in zip(times or range(len(pictures)), pictures, strict=True):
            pixels = (hdr_signal(picture, hdr), "rgb48le") if hdr else (np.asarray(picture), "rgb24")
            frame = av.VideoFrame.from_ndarray(*pixels).reformat(
                format=codec.pix_fmt, dst_colorspace="BT2020" if hdr else space, dst_color_range=codec.color_range
            )
            frame.pts = time
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def frames_of(video):
    paths = extract_frames(video, video.parent / "new/frames", lambda *_: None)
    assert paths == sorted((video.parent / "new/frames").iterdir())
    return [ImageOps.exif_transpose(Image.open(path)) for path in paths]


@pytest.mark.parametrize(
    ("name", "size", "options"),
    [
        ("a.mp4", (128, 96), {}),
        ("%d 写真: b.MOV", (128, 96), {"full": True, "space": "ITU601"}),
        ("a.mkv", (1280, 720), {"tagged": False}),
        ("a.mp4", (128, 96), {"movflags": "frag_keyframe+empty_moov"}),
        ("a.mov", (128, 96), {"hdr": "HLG"}),
        ("a.mp4", (128, 96), {"hdr": "HLG", "full": True}),
        ("a.mp4", (128, 96), {"hdr": "PQ"}),
    ],
)
def test_any_recording_gives_the_same_colours(tmp_path, name, size, options):
    pictures = [mosaic(seed, size) for seed in range(4)]
    video = record(tmp_path / name, pictures, **options)
    assert (read_footage(video).frames, read_footage(video).hdr) == (4, options.get("hdr"))
    for frame, picture in zip(frames_of(video), pictures, strict=True):
        assert error(frame, picture) < 1.5


@pytest.mark.parametrize(("transfer", "white", "peak"), [("HLG", 0.75, 1), ("PQ", 0.58, 0.752)])
def test_highlights_are_squeezed_and_not_clipped(transfer, white, peak):
    signal = np.round(65535 * np.array([0, white, (white + peak) / 2, peak, 1])).astype(np.uint16)
    black, card, glint, brightest, beyond = tone_map(np.tile(signal[:, None], (1, 1, 3)), transfer)[0, :, 1]
    assert (black, brightest, beyond) == (0, 255, 255)
    assert 225 < card < glint < 253


@pytest.mark.parametrize("transfer", TRANSFERS)
def test_an_hdr_photo_is_tone_mapped_too(tmp_path, transfer):
    tags = {"color_primaries": 9, "matrix_coefficients": 9, "transfer_characteristics": TRANSFERS[transfer]}
    heif = pillow_heif.from_bytes("RGB;16", (128, 96), hdr_signal(mosaic(0), transfer).tobytes())
    heif.save(tmp_path / "a.HIF", quality=95, full_range_flag=1, **tags)
    assert error(decode(tmp_path / "a.HIF", (128, 96), upright=True), mosaic(0)) < 1.5


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, -90])
def test_frames_come_upright(tmp_path, degrees, mirrored):
    shown = [mosaic(seed) for seed in range(2)]
    stored = [(ImageOps.mirror(picture) if mirrored else picture).rotate(-degrees, expand=True) for picture in shown]
    video = record(tmp_path / "a.mov", stored, turn=(degrees, mirrored))
    assert read_footage(video).size == (128, 96)
    assert error(frames_of(video)[0], shown[0]) < 1.5


def test_the_sharp_frame_of_each_hold_is_taken_at_a_varying_rate(tmp_path):
    pictures = [
        mosaic(seed, (512, 384)).filter(ImageFilter.BoxBlur((0, 0) if held == seed else (3, 0) if held % 2 else (0, 2)))
        for seed in range(4)
        for held in range(4)
    ]
    video, seen = record(tmp_path / "a.mp4", pictures, times=[time**2 for time in range(16)]), []
    paths = extract_frames(video, tmp_path, lambda *counts: seen.append(counts))
    assert [path.name for path in paths] == [f"frame_{number:07}.jpg" for number in (0, 5, 10, 15)]
    assert seen == [(done, 16) for done in range(1, 17)]
    assert read_footage(video).seconds >= 7.5


def test_progress_cancels(tmp_path):
    def cancel(done, _):
        if done == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        extract_frames(record(tmp_path / "a.mp4", [mosaic(seed) for seed in range(9)]), tmp_path / "frames", cancel)
    assert len(list((tmp_path / "frames").iterdir())) == 2


@pytest.mark.parametrize("options", [{}, {"movflags": "faststart"}])
def test_a_video_cut_short_is_named(tmp_path, options):
    video = record(tmp_path / "a.mp4", [mosaic(seed) for seed in range(9)], **options)
    data = video.read_bytes()
    for length in 0, 20, len(data) // 2, len(data) - 400:
        video.write_bytes(data[:length])
        with pytest.raises(InputError, match=r"a\.mp4: is cut short"):
            frames_of(video)


def test_what_is_no_use_as_a_video_is_named(tmp_path):
    with av.open(tmp_path / "sound.mp4", "w") as container:
        stream, silence = (
            container.add_stream("aac", 8000),
            av.AudioFrame.from_ndarray(np.zeros((1, 2048), np.int16), layout="mono"),
        )
        silence.sample_rate = 8000
        container.mux(stream.encode(silence) + stream.encode())
    record(tmp_path / "still.mp4", [mosaic(0)] * 5)
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile still.mp4\n")
    for name, cause in ("sound", "no video"), ("still", "no movement"), ("list", "not a video"), ("gone", "No such"):
        with pytest.raises(InputError, match=rf"{name}\.mp4: .*{cause}"):
            frames_of(tmp_path / f"{name}.mp4")


def test_frames_for_a_scenes_cameras_are_cleared_away_even_after_a_kill(tmp_path):
    video, lineup = record(tmp_path / "a.mp4", [mosaic(0), mosaic(1)]), tmp_path / "cameras.json"
    write_lineup(lineup, Lineup(added=[Addition(str(video), *each) for each in enumerate(orbit(2, (128, 96)))]))
    killed, resumed = (scene_capture("", str(lineup), Reporter(lambda event: None)) for _ in range(2))
    killed.__enter__()
    with resumed as capture:
        assert error(Image.open(capture.views[1].photo), mosaic(1)) < 3
    assert set(tmp_path.iterdir()) == {video, lineup}
