import pytest

from splatsmith.addon.jobs.jobs import TrainJob
from splatsmith.addon.settings import TrainSettings


@pytest.fixture
def job(capture, tmp_path):
    """On a step clock, it saves a checkpoint about every twenty steps."""
    settings = TrainSettings(steps=400, max_size=32, holdout=True, device="cpu", checkpoint_seconds=20)
    return TrainJob(str(capture), str(tmp_path / "scene.ply"), settings)
