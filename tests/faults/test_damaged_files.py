"""A quick, seeded share of what scripts/fuzz.py does."""

import re
import subprocess
import sys
from importlib.util import find_spec
from random import Random

import pytest

from splatsmith.addon.errors import InputError
from splatsmith.addon.launch import PACKAGE_FOLDER
from splatsmith.tests.faults.specimens import damaged, write_specimens

TRIES = 200


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_each_reader_gives_finite_numbers_or_a_message_that_names_the_file(tmp_path, subtests):
    for name, (specimen, sound) in write_specimens(tmp_path).items():
        with subtests.test(name):
            specimen.read_as(sound)
            random, messages = Random(0), []
            for _ in range(TRIES):
                try:
                    specimen.read_as(damaged(sound, random))
                except InputError as error:
                    messages.append(str(error))
            assert messages
            assert all(str(specimen.path.parent) in message for message in messages)


@pytest.mark.skipif(not find_spec("atheris"), reason="atheris is installed only on Linux on x86-64")
def test_the_fuzzer_runs():
    command = [sys.executable, PACKAGE_FOLDER / "scripts/fuzz.py", "splat", "--seconds=1"]
    assert re.fullmatch(r"splat: [1-9]\d* inputs\n", subprocess.check_output(command, text=True))
