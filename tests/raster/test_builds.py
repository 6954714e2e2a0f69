"""Every kernel builds for every machine that we support, with none of them present."""

import re
from dataclasses import replace

import pytest
import torch

from splatsmith.addon.raster import cpu_build, cuda, source
from splatsmith.addon.raster.device import DeviceError
from splatsmith.addon.raster.launch import Launch, Structs


@pytest.mark.parametrize("architecture", [75, 80, 86, 89, 90, 100, 120])
def test_nvrtc_compiles_every_kernel_without_spills(architecture):
    nvrtc = pytest.importorskip("cuda.bindings.nvrtc")
    added_by_cupy = ["-ftz=true", "--device-as-default-execution-space"]
    options = [*cuda.OPTIONS, *added_by_cupy, f"-arch=sm_{architecture}", "--ptxas-options=-v", "--no-cache"]
    _, program = nvrtc.nvrtcCreateProgram(cuda.SHAPE.source().encode("ascii"), b"kernels.cu", 0, [], [])
    (status,) = nvrtc.nvrtcCompileProgram(program, len(options), [option.encode() for option in options])
    log = bytearray(nvrtc.nvrtcGetProgramLogSize(program)[1])
    nvrtc.nvrtcGetProgramLog(program, log)
    report = log.decode()
    assert status == nvrtc.nvrtcResult.NVRTC_SUCCESS, report
    assert "warning" not in report, report

    local_memory = r"properties for (\w+)\n.*?(\d+) bytes stack frame, (\d+) bytes spill stores"
    found = {name: (int(stack), int(spills)) for name, stack, spills in re.findall(local_memory, report)}
    assert found == dict.fromkeys(source.kernels(), (0, 0))


@pytest.mark.parametrize(
    ("target", "instructions", "library"),
    [
        ("aarch64-macos", cpu_build.NEON, "kernels.so"),
        ("aarch64-linux", cpu_build.NEON, "kernels.so"),
        ("x86_64-windows", cpu_build.AVX512, "kernels.dll"),
        ("x86_64-windows", cpu_build.AVX2, "kernels.dll"),
    ],
)
def test_the_cpu_kernels_cross_compile(target, instructions, library, tmp_path):
    folder = tmp_path / "Ünï コード"
    cpu_build.compile_library(instructions.shape.source(), (*instructions.flags, "-target", target), folder / library)
    assert b"blend_gradient" in (folder / library).read_bytes()


@pytest.mark.parametrize("misread", [{"type": "float"}, {"is_pointer": True}])
def test_a_misread_argument_does_not_build(misread, monkeypatch, tmp_path):
    members = source.struct("Strides").members
    monkeypatch.setitem(members, "row", replace(members["row"], **misread))
    with pytest.raises(DeviceError, match="static assertion failed"):
        cpu_build.compile_library(cpu_build.SSE4.shape.source(), (), tmp_path / "kernels.so")


INTS = torch.zeros(4, dtype=torch.int32)


@pytest.mark.parametrize(
    "wrong",
    [
        {"columns": 4.0},
        {"columns": INTS},
        {"table": 4},
        {"table": INTS.float()},
        {"table": INTS[::2]},
        {"table": Structs.zeros("Counts", torch.device("cpu"))},
        {"rows": 1},
    ],
)
def test_an_argument_of_the_wrong_type_is_refused(wrong):
    right = {"table": INTS, "columns": 4, "totals": INTS}
    assert Launch("scan_rows", 1, **right).arguments["columns"] == 4
    with pytest.raises(TypeError, match="scan_rows"):
        Launch("scan_rows", 1, **right | wrong)


def test_a_cache_that_cannot_be_written_is_named(monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setattr(cpu_build.platformdirs, "user_cache_path", lambda *_, **__: tmp_path / "file")
    with pytest.raises(DeviceError, match=re.escape(f"cannot be built in {tmp_path / 'file' / 'kernels'}: ")):
        cpu_build.cached_library(cpu_build.SSE4.shape, ())
