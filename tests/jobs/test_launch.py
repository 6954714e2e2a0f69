import shutil
import subprocess

from splatsmith.addon import launch


def test_a_copy_under_any_name_runs_its_own_code(tmp_path, monkeypatch):
    copy = tmp_path / "my add-on 1.0"
    (copy / "addon").mkdir(parents=True)
    shutil.copy(launch.PACKAGE_FOLDER / "__init__.py", copy)
    (copy / "addon/__init__.py").write_text("WORD = 'copy'")
    (copy / "addon/probe.py").write_text(
        "import colorsys, sys\nfrom . import WORD\ndef main():\n    print(WORD, __name__, sys.argv[1:])\n    return 3"
    )
    (tmp_path / "colorsys.py").write_text("raise SystemExit('shadowed')")
    monkeypatch.setattr(launch, "PACKAGE_FOLDER", copy)
    command = [*launch.python_command("addon.probe"), "a b"]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (process.returncode, process.stdout.strip()) == (3, "copy splatsmith.addon.probe ['a b']")
