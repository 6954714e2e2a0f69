"""The least that a feature has to do with its input. `main` does that in a process of its own."""

import importlib
import shutil
import sys
import tempfile
from pathlib import Path


def nothing(path: Path) -> None:
    """For what has no input."""


def read(path: Path) -> None:
    for file in path.rglob("*.*") if path.is_dir() else [path]:
        file.read_bytes()


def copy(path: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        (shutil.copytree if path.is_dir() else shutil.copyfile)(path, Path(folder, path.name))


def decode(path: Path) -> None:
    """A capture's photos or a video's frames, on one thread."""
    if path.is_dir():
        from PIL import Image

        for photo in (path / "images").iterdir():
            Image.open(photo).load()
    else:
        import av

        with av.open(path) as container:
            container.streams.video[0].codec_context.thread_count = 1
            for _ in container.decode(video=0):
                pass


def main() -> None:
    work, path, *modules = sys.argv[1:]
    for module in modules:
        importlib.import_module(module)
    globals()[work](Path(path))
