import os

import platformdirs

from splatsmith.addon.capture import read_capture
from splatsmith.tests.synthetic import write_capture


def test_old_answers_go_when_a_new_one_is_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda *_, **__: tmp_path)
    (cache := tmp_path / "colmap").mkdir()
    for name in "old.json", "recent.json":
        (cache / name).touch()
    os.utime(cache / "old.json", (0, 0))
    read_capture(write_capture(tmp_path / "capture", photos=3, size=(8, 8)))
    assert [(cache / name).exists() for name in ("old.json", "recent.json")] == [False, True]
    assert len(list(cache.iterdir())) == 2
