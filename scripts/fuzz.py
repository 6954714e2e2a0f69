"""Fuzzes each of our file readers with atheris, on Linux. An input that breaks one is kept in out/fuzz."""

from __future__ import annotations

import argparse
import contextlib
import re
import resource
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from random import Random

import environment

FINDINGS = environment.ROOT / "out" / "fuzz"
MOST_BYTES = 4 << 30
MOST_SECONDS = 5  # for one input


def fuzz(name: str, seconds: int, folder: Path) -> None:
    """Does not return: libFuzzer ends the process."""
    import atheris

    with atheris.instrument_imports(include=["splatsmith", "plyfile"], enable_loader_override=False):
        from splatsmith.addon.errors import InputError
        from splatsmith.tests.faults.specimens import damaged, write_specimens

        specimen, sound = write_specimens(folder)[name]
        specimen.read_as(sound)  # which imports the reader

    def read(content: bytes) -> None:
        with contextlib.suppress(InputError):
            specimen.read_as(content)

    def mutate(content: bytes, most: int, seed: int) -> bytes:
        return bytes(damaged(content, Random(seed))[:most] if seed % 2 else atheris.Mutate(content, most))

    (corpus := folder / "corpus").mkdir()
    (corpus / "sound").write_bytes(sound)
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    warnings.simplefilter("error", RuntimeWarning)
    limits = [f"-max_total_time={seconds}", f"-timeout={MOST_SECONDS}", f"-rss_limit_mb={MOST_BYTES >> 20}"]
    flags = [*limits, "-verbosity=0", "-print_final_stats=1", f"-artifact_prefix={FINDINGS / name}-"]
    atheris.Setup([sys.argv[0], str(corpus), *flags], read, custom_mutator=mutate)
    atheris.Fuzz()


def survives(name: str, seconds: int) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, __file__, name, f"--seconds={seconds}", f"--in-folder={folder}"]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", check=False)
    if done.returncode:
        ending = re.findall(r"(?:SUMMARY|Test unit).*", done.stderr)
        print(f"{name}: FAILED", done.stdout, *ending, sep="\n", flush=True)
    else:
        print(f"{name}:", *re.findall(r"executed_units: (\d+)", done.stderr), "inputs", flush=True)
    return not done.returncode


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="READER", help="as a whole run prints them (default: all)")
    parser.add_argument("--seconds", type=int, default=30, help="for each reader (default: %(default)s)")
    parser.add_argument("--in-folder", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.in_folder:
        fuzz(arguments.names[0], arguments.seconds, arguments.in_folder)

    from splatsmith.tests.faults.specimens import write_specimens

    with tempfile.TemporaryDirectory() as folder:
        known = list(write_specimens(Path(folder)))
    if unknown := set(arguments.names) - set(known):
        parser.error(f"{unknown.pop()} is not one of {', '.join(known)}")
    FINDINGS.mkdir(parents=True, exist_ok=True)
    if failed := [name for name in arguments.names or known if not survives(name, arguments.seconds)]:
        sys.exit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    environment.enter()
    main()
