"""`splatsmith train`."""

import sys
from argparse import Namespace
from contextlib import ExitStack
from typing import Any

from ...jobs.events import Event, Failure, Stage
from ...jobs.jobs import TrainJob
from ...jobs.reporter import TRAINING_STAGE, Reporter
from ...settings import TrainSettings
from ..run import complain, run, say
from ..terminal import Controls, ProgressBar, print_json
from .options import Parser, add_settings, path, read_settings


def declare(parser: Parser) -> None:
    parser.add_argument(
        "capture", type=path, metavar="INPUT", help="A capture's folder or any file of its model, photos, or a video"
    )
    parser.add_argument("-o", "--output", type=path, required=True, metavar="SCENE.ply", help="The file to write")
    add_settings(parser, TrainSettings)
    parser.add_argument(
        "--refine", type=path, metavar="SPLATS", help="Go on from this edited splat, in the capture's coordinates"
    )
    parser.add_argument("--resume", action="store_true", help="Go on from the checkpoint beside the output")
    parser.add_argument("--json", action="store_true", help="Print events as JSON lines, in place of a progress bar")


def perform(arguments: Namespace) -> int:
    job = TrainJob(
        str(arguments.capture.absolute()),
        str(arguments.output.absolute()),
        read_settings(arguments, TrainSettings),
        arguments.resume,
        refine=arguments.refine and str(arguments.refine.absolute()),
    )
    bar, controls = ProgressBar(), Controls()
    show = print_json if arguments.json else bar.show
    with ExitStack() as cleanup:
        cleanup.callback(bar.close)

        def send(event: Event) -> None:
            # Until training there is nothing to keep, and a signal just ends us.
            if event == Stage(TRAINING_STAGE) and not controls.have_steered:
                cleanup.enter_context(controls.steering(reporter))
            show(event)

        reporter = Reporter(send)
        last = run(job, reporter)
        show(last)
        bar.close()
        if isinstance(last, Failure):
            return complain(last)
        if not arguments.json:
            say(_describe(last.result), sys.stdout)
    if not last.result["stopped"]:
        return 0
    return 128 + controls.stopped_by if controls.stopped_by else 1


def _describe(result: dict[str, Any]) -> str:
    if "output" not in result:
        return "Stopped before the first step."
    memory = f"{result['peak_memory'] / 2**30:.2f} GiB"
    if result["peak_gpu_memory"]:
        memory += f", and {result['peak_gpu_memory'] / 2**30:.2f} GiB on the card"
    lines = [
        f"Wrote {result['splats']:,} splats to {result['output']}",
        f"{result['steps']:,} steps in {result['training_seconds']:.1f} s ({result['seconds']:.1f} s in all)",
        f"Device: {result['device']}",
        f"Peak memory: {memory}",
    ]
    if result["psnr"] is not None:
        lines.append(f"Held-out photos: PSNR {result['psnr']:.2f} dB, SSIM {result['ssim']:.4f}")
    if result["stopped"]:
        way_on = " The same command with --resume goes on from there." if result["checkpoint"] else ""
        lines.append(f"Stopped at step {result['steps']:,} of {result['total_steps']:,}.{way_on}")
    return "\n".join(lines)
