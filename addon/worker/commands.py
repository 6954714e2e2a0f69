"""What each command does. Each returns its exit status, and imports torch only once its input has been read."""

import importlib.metadata
import json
import platform
import sys
from argparse import Namespace
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from ..capture import read_capture
from ..errors import InputError
from ..formats.ply import read_ply, write_ply
from ..jobs.events import Event, Failure, Stage
from ..jobs.jobs import RenderJob, TrainJob
from ..jobs.reporter import TRAINING_STAGE, Reporter
from ..launch import PACKAGE_FOLDER
from ..settings import Settings, TrainSettings, TurntableSettings
from .describe import describe_capture, describe_result, describe_splats, is_splat_file
from .run import complain, run

PACKAGES = ("av", "numpy", "pillow", "plyfile", "pycolmap", "scipy", "torch", "ziglang")


def train(arguments: Namespace) -> int:
    from .terminal import Controls, ProgressBar, print_json, say  # Blender's own Python has no tqdm

    job = TrainJob(
        str(arguments.capture.absolute()),
        str(arguments.output.absolute()),
        _settings(arguments, TrainSettings),
        arguments.resume,
    )
    bar, controls = ProgressBar(), Controls()
    show = print_json if arguments.json else bar.show
    with ExitStack() as cleanup:
        cleanup.callback(bar.close)

        def send(event: Event) -> None:
            if event == Stage(TRAINING_STAGE):  # until then there is nothing to keep, and a signal just ends us
                cleanup.enter_context(controls.steering(reporter))
            show(event)

        reporter = Reporter(send)
        last = run(job, reporter)
        show(last)
        bar.close()
        if isinstance(last, Failure):
            return complain(last)
        if not arguments.json:
            say(describe_result(last.result), sys.stdout)
    if not last.result["stopped"]:
        return 0
    return 128 + controls.stopped_by if controls.stopped_by else 1


def render(arguments: Namespace) -> int:
    from .terminal import ProgressBar

    capture = arguments.capture and str(arguments.capture.absolute())
    settings = _settings(arguments, TurntableSettings)
    job = RenderJob(str(arguments.scene.absolute()), str(arguments.output.absolute()), settings, capture)
    with closing(ProgressBar()) as bar:
        last = run(job, Reporter(bar.show))
    if isinstance(last, Failure):
        return complain(last)
    print(f"Wrote {arguments.output}")
    return 0


def convert(arguments: Namespace) -> int:
    source, output = arguments.source, arguments.output
    if output.suffix.lower() != ".ply":
        raise InputError(f"{output}: the output's name must end in .ply")
    splats = read_ply(source, _note)
    if output.exists() and output.samefile(source):
        raise InputError(f"{output}: is the input; converting keeps only the splat properties, so name another file")
    write_ply(output, splats)
    print(f"Wrote {len(splats):,} splats to {output}")
    return 0


def info(arguments: Namespace) -> int:
    path: Path = arguments.path
    facts = describe_splats(read_ply(path, _note)) if is_splat_file(path) else describe_capture(read_capture(path))
    _print_facts(facts, arguments.json)
    return 0


def score(arguments: Namespace) -> int:
    settings = _settings(arguments, TrainSettings)
    splats, capture = read_ply(arguments.scene, _note), read_capture(arguments.capture)
    for note in capture.notes:
        _note(note)
    from ..raster import open_device
    from ..training import evaluate

    result = evaluate(splats, capture, open_device(settings.device, _note), settings.max_size, arguments.lpips)
    _print_facts({name: value for name, value in vars(result).items() if value is not None}, arguments.json)
    return 0


def doctor(_: Namespace) -> int:
    print(f"Splatsmith in {PACKAGE_FOLDER}")
    print(f"Python {platform.python_version()} at {sys.executable}, on {platform.platform()}")
    versions = {package.name.lower(): package.version for package in reversed([*importlib.metadata.distributions()])}
    for name in (*PACKAGES, *(name for name in versions if name.startswith("cupy"))):
        print(f"{name} {versions.get(name, 'is missing')}", flush=True)
    from ..raster import describe_devices

    print("\n".join(describe_devices()))
    return 0 if versions.keys() >= set(PACKAGES) else 1


def _settings[Group: Settings](arguments: Namespace, group: type[Group]) -> Group:
    given = vars(arguments)
    return group(**{name: given[name] for name, _ in group.declared() if name in given})


def _note(message: str) -> None:
    print(message, file=sys.stderr)


def _print_facts(facts: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print(json.dumps(facts))
        return
    for name, value in facts.items():
        print(f"{name.replace('_', ' ')}: {round(value, 4) if isinstance(value, float) else value}")


COMMANDS: dict[str, Callable[[Namespace], int]] = {
    "train": train,
    "render": render,
    "convert": convert,
    "info": info,
    "eval": score,
    "doctor": doctor,
}
