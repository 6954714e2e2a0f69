"""Every block of the manual runs, in the order of its page, on tiny files with the names that it uses."""

import re
import shlex
import shutil
from pathlib import Path

import bpy
import pytest

import splatsmith
from splatsmith.addon.errors import InputError
from splatsmith.addon.launch import PACKAGE_FOLDER
from splatsmith.addon.settings import Settings
from splatsmith.addon.worker import cli
from splatsmith.scripts.benchmarks import driver
from splatsmith.tests import solvable, synthetic
from splatsmith.tests.docs import manual

# All that differs from what a reader runs: the most that a setting may be, and words that are replaced.
MOST = {"steps": 10, "frames": 2, "width": 32, "height": 24, "reduce": 100}
REPLACED = {
    "length=240": "length=2",
    "200_000": "100",
    "CAPTURE": "garden",
    "PRESET": "draft",
    "BINARY": "garden.ply",
    "bonsai.ply": "garden.ply",
    "--capture bonsai": "--capture garden",
}
CAPTURES = "fox", "bonsai", "out/demo/toadstools"  # the benchmarks', which are only parsed

DOWNLOADS = re.compile(r"install-runtime|--lpips")
NOT_OURS = re.compile(r"(\w+=\S+ )?python -m pip |export |python -c \"from gsplat")
DIAGRAM = "--- job --->"


@pytest.fixture(scope="module", autouse=True)
def cut_down():
    check = Settings.__post_init__

    def check_and_cut(settings):
        check(settings)
        for name in MOST.keys() & vars(settings).keys():
            if getattr(settings, name) or name == "steps":  # 0 steps are the preset's
                vars(settings)[name] = min(getattr(settings, name) or MOST[name], MOST[name])

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Settings, "__post_init__", check_and_cut)
        yield


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    """One folder, Blender and worker for all pages, so that poses are solved and torch is started only once."""
    folder = tmp_path_factory.mktemp("manual")
    synthetic.write_capture(folder / "garden")
    solvable.write_photos(folder / "photos", 7)
    solvable.write_video(folder / "walk.mov", 7)
    for name in CAPTURES:
        (folder / name).mkdir(parents=True)
    assert cli.main(["train", f"{folder}/garden", "--output", f"{folder}/garden.ply"]) == 0
    bpy.ops.wm.read_factory_settings(use_empty=True)
    splatsmith.register()
    yield {path: path.read_bytes() if path.is_file() else None for path in folder.iterdir()}
    splatsmith.unregister()


@pytest.fixture
def desk(inputs, monkeypatch):
    """An empty scene, in a folder that holds the inputs and nothing that another page wrote."""
    folder = next(iter(inputs)).parent
    monkeypatch.chdir(folder)
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.filepath = f"{folder}/frames/"
    yield
    for path in set(folder.iterdir()) - inputs.keys():
        (shutil.rmtree if path.is_dir() else Path.unlink)(path)
    (folder / "garden.ply").write_bytes(inputs[folder / "garden.ply"])


def run_block(language, code):
    for word, replacement in REPLACED.items():
        code = code.replace(word, replacement)
    if language == "python":
        exec(code, {})
    elif language != "sh":
        pytest.fail(f"cannot run a block of {language!r}")
    elif DIAGRAM not in code:
        for line in code.replace("\\\n", "").splitlines():
            if not NOT_OURS.match(line):
                run_command(shlex.split(line.removesuffix("; wait"), comments=True))


def run_command(words):
    """What downloads, or needs a Blender binary or hours, is only parsed."""
    match words:
        case ["splatsmith", *arguments] if not DOWNLOADS.search(" ".join(arguments)):
            assert cli.main(arguments) == 0, words
        case ["splatsmith", command, *arguments] | ["blender", "-c", "splatsmith", command, *arguments]:
            cli.make_parser(command).parse_args([command, *arguments])
        case ["blender", "--online-mode", *rest]:
            run_command(["blender", *rest])
        case ["blender", "-b", *_]:
            """Blender's own arguments."""
        case ["python", "scripts/benchmark.py" | "scripts/gpu_check.py", *arguments]:
            driver.make_parser("").parse_args([word.removesuffix("...") for word in arguments])
        case ["python", "scripts/demo.py" | "scripts/build.py" | "scripts/check.py" | "scripts/fuzz.py" as script]:
            assert (PACKAGE_FOLDER / script).is_file()  # each has tests of its own, or is running this one
        case ["pip", "install", "."]:
            """tests/packaging does that."""
        case _:
            pytest.fail(f"cannot run {shlex.join(words)}")


@pytest.mark.parametrize("page", list(filter(manual.blocks, manual.PAGES)), ids=lambda page: page.name)
def test_a_pages_examples_run(page, desk):
    for language, code in manual.blocks(page):
        run_block(language, code)


@pytest.mark.parametrize(
    "block",
    [
        ("ruby", "puts 1"),
        ("sh", "make all"),
        ("sh", "splatsmith info nothing.ply"),
        ("sh", "blender -c splatsmith fly"),
    ],
)
def test_an_unknown_or_broken_example_fails(block, desk):
    with pytest.raises((pytest.fail.Exception, AssertionError, InputError)):
        run_block(*block)
