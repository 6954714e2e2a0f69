"""The CUDA side of the source under sanitizers, and proof that the emulator sees what only a GPU would show."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from splatsmith.addon.raster import cuda
from splatsmith.tests.raster.emulator import EmulatedGpu, build
from splatsmith.tests.raster.scenes import PLAIN, assert_matches_oracle

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs g++ and its sanitizers")

HERE = Path(__file__).parent


def planted(right, wrong):
    kernels = cuda.SHAPE.source()
    assert kernels.count(right) == 1
    return kernels.replace(right, wrong)


def python_with_sanitizers(*arguments):
    """The address sanitizer has to be loaded first, and then guards torch's allocations too."""
    libraries = [
        subprocess.check_output(["g++", f"-print-file-name={name}"], text=True).strip()
        for name in ("libasan.so", "libstdc++.so")
    ]
    # Fresh memory is filled with NaN, or -1, so that reading it first shows.
    options = "detect_leaks=0:detect_stack_use_after_return=0:malloc_fill_byte=255:max_malloc_fill_size=100000000"
    variables = {
        "LD_PRELOAD": " ".join(libraries),
        "ASAN_OPTIONS": options,
        "SPLATSMITH_TEST_DEVICES": "emulated-memory",
    }
    return subprocess.run([sys.executable, *arguments], env=os.environ | variables, capture_output=True, text=True)


def test_no_stray_access_and_no_undefined_behaviour():
    build("memory")
    files = [HERE / f"test_{name}.py" for name in ("pictures", "binning", "loss", "step")]
    result = python_with_sanitizers("-m", "pytest", "-xqs", "-p", "no:cacheprovider", f"--confcutdir={HERE}", *files)
    assert result.returncode == 0, result.stdout + result.stderr


def test_a_launch_past_the_end_of_a_buffer_is_caught():
    build("memory")
    script = """
import torch
from splatsmith.addon.raster.launch import Launch
from splatsmith.tests.raster.emulator import EmulatedGpu
table, totals = torch.zeros(40, dtype=torch.int32), torch.zeros(1, dtype=torch.int32)
EmulatedGpu("memory").run([Launch("scan_rows", 1, table=table, columns=41, totals=totals)])
"""
    assert "heap-buffer-overflow" in python_with_sanitizers("-c", script).stderr


ATOMIC_ADD = "if (lane_index() < COUNT) atomicAdd(record + lane_index(), sum);"
BUGS = {
    "every lane adds to one address": (ATOMIC_ADD, "atomicAdd(record, sum);", "gradient of positions is off"),
    "an add that is not atomic": (
        ATOMIC_ADD,
        "if (lane_index() < COUNT) record[lane_index()] += sum;",
        "blend_gradient_with_depth: a race in global memory",
    ),
    "a missing barrier": ("__syncwarp();  // slower lanes", "//", "a race in shared memory"),
    "a vote in a divergent branch": (
        "if (!any_lane(touched)) return;",
        "if (!touched) return;",
        "lanes have diverged",
    ),
}


@pytest.mark.parametrize("bug", BUGS)
def test_a_bug_that_only_a_gpu_would_show_is_caught(bug):
    right, wrong, complaint = BUGS[bug]
    with pytest.raises(AssertionError, match=complaint):
        assert_matches_oracle(PLAIN, EmulatedGpu("races", planted(right, wrong)))
