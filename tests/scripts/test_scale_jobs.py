"""The jobs of the part `scale` that need no worker, at a tiny size."""

import json

import pytest

from splatsmith.scripts.benchmarks.scale import splats
from splatsmith.scripts.benchmarks.scale.jobs import JOBS
from splatsmith.scripts.benchmarks.scale.steps import MARK

pytestmark = pytest.mark.usefixtures("addon")


@pytest.mark.parametrize("name", [name for name, job in JOBS.items() if job.unit == "splats" and "kernels" not in name])
def test_a_job_reports_its_steps(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(splats, "DISTINCT", 50)
    JOBS[name].work(120)
    *_, last = (line for line in capsys.readouterr().out.splitlines() if line.startswith(MARK))
    assert json.loads(last.removeprefix(MARK))["peak_GB"] > 0
