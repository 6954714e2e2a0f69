"""The parts that check rather than time."""

import importlib.metadata
import os
import platform
import shutil

from .bench import Bench, Skipped
from .processes import follow, python_command

SANITIZER_TOOLS = ("memcheck", "racecheck", "synccheck")


def device(bench: Bench) -> None:
    bench.results.add("machine", "Python", description=f"{platform.python_version()} on {platform.platform()}")
    for package in importlib.metadata.distributions():
        if package.name.lower().split("-")[0] in ("torch", "cupy", "numpy", "gsplat"):
            bench.results.add("machine", package.name, description=package.version)
    bench.results.add("machine", "device", description=bench.device.description)


def _test_environment(bench: Bench) -> dict[str, str]:
    # A named device is not opened here: if its self-test fails, the tests are what tells why.
    name = bench.device.memory.type if bench.options.device == "auto" else bench.options.device
    return os.environ | {"SPLATSMITH_TEST_DEVICES": name, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}


def tests(bench: Bench) -> None:
    if follow(
        [*python_command("scripts.benchmarks.kernel_tests"), "-k", bench.options.tests],
        None,
        env=_test_environment(bench),
    ):
        raise SystemExit("the oracle tests failed")


def sanitizer(bench: Bench) -> None:
    # With torch's cache of memory, a stray access would mostly land inside the same allocation.
    environment = _test_environment(bench) | {"PYTORCH_NO_CUDA_MEMORY_CACHING": "1"}
    if environment["SPLATSMITH_TEST_DEVICES"] != "cuda":
        raise Skipped("compute-sanitizer needs CUDA")
    program = shutil.which("compute-sanitizer") or shutil.which("/usr/local/cuda/bin/compute-sanitizer")
    if not program:
        raise Skipped("compute-sanitizer is not on the PATH")
    # Libraries probe the driver with calls that are meant to fail, and importing torch outlasts the usual wait.
    flags = ["--error-exitcode=1", "--report-api-errors=no", "--launch-timeout=0", "--print-limit=5"]
    target = [*python_command("scripts.benchmarks.kernel_tests"), "-k", f"({bench.options.tests}) and not 8k"]

    def show(line: str) -> None:
        if "Device not supported" in line:
            raise Skipped("compute-sanitizer does not support this device")
        print(line)

    unclean = []
    for index, tool in enumerate(SANITIZER_TOOLS):
        share = bench.seconds_left() / (len(SANITIZER_TOOLS) - index)
        status = follow([program, f"--tool={tool}", *flags, *target], share, show, env=environment)
        bench.results.add("sanitizer", tool, outcome={0: "clean", None: "out of time"}.get(status, "errors"))
        unclean += [tool] * (status != 0)
    if unclean:
        raise SystemExit(f"not clean under {', '.join(unclean)}")
