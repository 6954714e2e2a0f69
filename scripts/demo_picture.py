"""The demo's picture: demo_picture.py SPLAT.ply CAPTURE PICTURE.png draws a splat from three of its cameras."""

import sys
from pathlib import Path

import numpy as np
from PIL import Image

from splatsmith.addon.capture import read_capture
from splatsmith.addon.files import replacing
from splatsmith.addon.formats.ply import read_ply
from splatsmith.addon.raster import Renderer, open_device

HEIGHT = 560
BACKDROP = (0.11, 0.12, 0.14)


def main(splat: Path, capture: Path, output: Path) -> None:
    views, renderer = read_capture(capture).views, Renderer(read_ply(splat), open_device())
    panes = []
    for share in 0.2, 0.35, 0.6:
        camera = views[int(share * len(views))].camera
        picture = renderer.render(camera.resized(round(HEIGHT * camera.width / camera.height), HEIGHT))
        colour, alpha = picture.colour.cpu().numpy(), picture.alpha.cpu().numpy()
        panes.append(colour + (1 - alpha[..., None]) * BACKDROP)
    with replacing(output) as stream:
        Image.fromarray((255 * np.hstack(panes).clip(0, 1)).round().astype(np.uint8)).save(stream, "PNG")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
