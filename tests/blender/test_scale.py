"""The benchmark of ten times the usual size, at tiny sizes."""

import subprocess
import sys

import pytest

pytest.importorskip("psutil", reason="the benchmarks need the runtime's packages")

from splatsmith.addon.launch import PACKAGE_FOLDER
from splatsmith.scripts.benchmarks import scale, scale_jobs, scale_splats

NEED_WORKERS = {"kernels", "photos", "pixels", "kernel_frames", "rounds"}


def test_it_prints_the_growth_of_a_job_and_what_that_holds():
    script = PACKAGE_FOLDER / "scripts/benchmarks/scale.py"
    output = subprocess.check_output([sys.executable, script, "--only", "gpu_frames", "--size", "2"], text=True)
    growth, held = (line.split(" | ") for line in output.splitlines() if line.startswith("| Animation"))
    assert growth[1] == "2 to 20 frames"
    assert 0.5 < float(growth[5].split(", ")[1].removesuffix("x")) < 2  # of the peak memory
    assert held[3] == "2, 2"  # the renderer and one upload, although each frame has new splats


@pytest.mark.usefixtures("addon")
@pytest.mark.parametrize("job", sorted(scale.JOBS.keys() - NEED_WORKERS - {"gpu_frames"}))
def test_a_job_reports_its_steps(job, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(scale_splats, "DISTINCT", 50)
    scale_jobs.JOBS[job](120)
    assert f'{scale.MARK}{{"step": ' in capsys.readouterr().out
