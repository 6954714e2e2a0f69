"""Opening a file runs no code from it."""

import ast
from dataclasses import replace

import numpy as np
import pytest

from splatsmith.addon.errors import InputError
from splatsmith.addon.formats.snapshot import read_snapshot
from splatsmith.addon.launch import PACKAGE_FOLDER
from splatsmith.addon.worker.run import run
from splatsmith.tests.step_clock import Client

RUNNERS = {"eval", "exec", "os.system", "os.popen", "subprocess.getoutput", "torch.load", "bpy.data.texts.new"}
UNPICKLERS = {"pickle", "marshal", "shelve"}


class Trap:
    """Unpickling it makes a file."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_a_pickle_in_a_checkpoint_or_snapshot_is_refused(job, tmp_path):
    with job.checkpoint.open("wb") as stream:
        np.savez(stream, version=np.array(Trap(tmp_path / "sprung")))
    assert "cannot be read" in run(replace(job, resume=True), Client()).message
    with pytest.raises(InputError):
        read_snapshot(job.checkpoint)
    assert not (tmp_path / "sprung").exists()


def ways_to_run_code(source):
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Call(func) if ast.unparse(func) in RUNNERS:
                yield ast.unparse(func)
            case ast.keyword("shell" | "allow_pickle" as name, value) if ast.unparse(value) != "False":
                yield name
            case ast.alias(name) | ast.ImportFrom(name) if name in UNPICKLERS:
                yield name


def test_nothing_uses_a_shell_or_unpickles():
    sources = (PACKAGE_FOLDER / "addon").rglob("*.py")
    found = [(path.name, way) for path in sources for way in ways_to_run_code(path.read_bytes())]
    assert found == [("perceptual.py", "torch.load")]  # of the weights that are installed with the lpips package
