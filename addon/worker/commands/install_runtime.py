"""`splatsmith install-runtime`. Under `blender -c` it runs on Blender's own Python."""

import os
from argparse import Namespace
from contextlib import closing

from ...errors import InputError
from ...jobs import installer, runtime
from ...jobs.builds import BUILDS
from ...jobs.events import Event, Failure, Stage
from ...jobs.plans import PLATFORMS, PYTHON_VERSION, Request, make_plan
from ...jobs.reporter import Reporter
from ..run import complain
from ..terminal import Controls, ProgressBar
from .options import Parser, path
from .printing import note


def declare(parser: Parser) -> None:
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--wheels", type=path, metavar="FOLDER", help="Install from a folder of wheels, offline")
    action.add_argument("--download", type=path, metavar="FOLDER", help="Fill a folder of wheels, and install nothing")
    action.add_argument("--remove", action="store_true", help="Delete the runtime")
    parser.add_argument("--dry-run", action="store_true", help="Only tell the size")
    parser.add_argument("--build", choices=BUILDS, help="torch's build (default: by this machine's NVIDIA driver)")
    other = parser.add_argument_group("with --download, for another machine")
    other.add_argument("--platform", choices=PLATFORMS, help="Needs --build")
    other.add_argument("--python-version", metavar="3.N", help=f"That of its Blender (default: {PYTHON_VERSION})")


def perform(arguments: Namespace) -> int:
    _check(arguments)
    if arguments.remove:
        installer.remove(Reporter(lambda event: None))
        print(f"There is now no runtime in {runtime.home()}")
        return 0
    if not (arguments.download or arguments.dry_run) and (build := runtime.installed_build()):
        if arguments.build not in (None, build):
            raise InputError(f"{runtime.folder()}: holds the {build} build. Delete it with --remove first")
        print(f"The runtime is already in {runtime.folder()}")
        return 0
    if not arguments.wheels and os.environ.get(runtime.OFFLINE):
        raise InputError(f"Blender's online access is off. Run `{runtime.INSTALL_COMMAND}`, or give --wheels FOLDER")

    def show(event: Event) -> None:
        bar.show(event)
        if isinstance(event, Stage):
            note(event.name)

    reporter, controls = Reporter(show), Controls()
    with closing(ProgressBar()) as bar, controls.steering(reporter):
        last = installer.outcome(lambda: _plan_and_act(arguments, reporter))
    if isinstance(last, Failure):
        return complain(last)
    if last.result["stopped"]:
        note("Stopped. The same command goes on from here.")
        return 128 + (controls.stopped_by or 0)
    return 0


def _check(arguments: Namespace) -> None:
    if (arguments.platform or arguments.python_version) and not arguments.download:
        raise InputError("--platform and --python-version go with --download")
    if arguments.platform and not arguments.build:
        raise InputError("--platform needs --build, since the other machine's card cannot be seen from here")
    if arguments.remove and arguments.dry_run:
        raise InputError("--dry-run does not go with --remove")


def _plan_and_act(arguments: Namespace, reporter: Reporter) -> None:
    request = Request(arguments.wheels, arguments.build, arguments.platform, arguments.python_version or PYTHON_VERSION)
    plan, folder = make_plan(request, reporter), arguments.download
    wheels = f"The {len(plan.wheels)} wheels for {plan.purpose} are {installer.in_words(plan.size)}."
    print(wheels if folder else installer.describe(plan), plan.remark, flush=True)
    if arguments.dry_run:
        return
    if folder:
        installer.fill(folder, plan, reporter)
    else:
        installer.install(plan, reporter)
    print(f"The wheels are in {folder}" if folder else f"The runtime is in {runtime.folder()}")
