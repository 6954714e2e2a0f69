"""The worker that draws with the tile kernels."""

import tempfile
from pathlib import Path

import bpy

from ...errors import InputError
from .. import preferences


class Link:
    """A worker and the folder it shares with us. Not the training worker, which may be busy."""

    def __init__(self, python: Path) -> None:
        from ...jobs.client import Worker

        self.python, self.worker = python, Worker(python, warm=True)
        self._folder = tempfile.TemporaryDirectory(dir=bpy.app.tempdir or None, ignore_cleanup_errors=True)
        self.folder = Path(self._folder.name)

    def close(self) -> None:
        self.worker.close()
        self._folder.cleanup()


_link: Link | None = None  # it outlives the engine, which Blender makes anew for each frame


def connect() -> Link:
    from ...jobs import runtime

    global _link
    python = runtime.find_python(preferences.chosen_python())
    if python is None:
        raise InputError("The tile kernels need the runtime. Press Install Runtime in the Splats tab, or draw with GPU")
    if not (_link and _link.worker.alive and _link.python == python and _link.folder.exists()):
        release()
        _link = Link(python)
    return _link


def release() -> None:
    global _link
    if _link:
        _link.close()
    _link = None


def register() -> None:
    """The worker starts with the first frame that needs it."""


unregister = release
