"""Choosing a device, which must first pass its self-test."""

from collections.abc import Callable
from functools import cache

import torch

from ..errors import InputError
from . import self_test
from .cpu import CpuDevice
from .cuda import CudaDevice
from .device import Device

KINDS: dict[str, Callable[[], Device]] = {"cuda": CudaDevice, "cpu": CpuDevice}


@cache
def passed(kind: str) -> Device:
    device = KINDS[kind]()
    with torch.enable_grad():
        self_test.check(device)
    return device


def tested(kind: str) -> Device | str:
    """The device, or why it cannot be used. A failure is not remembered: the card may only be full for now."""
    try:
        return passed(kind)
    except Exception as error:  # drivers, compilers and CuPy fail in many ways, and each is a reason to report
        return f"{kind.upper()} cannot be used: {error}"


def open_device(name: str = "auto", note: Callable[[str], None] = lambda message: None) -> Device:
    """`name` is "auto", "cuda" or "cpu". If "auto" falls back to the CPU, `note` is told why."""
    device = tested("cuda" if name == "auto" else name)
    if name == "auto" and isinstance(device, str):
        note(f"Using the CPU. {device}")
        device = tested("cpu")
    if isinstance(device, str):
        raise InputError(device)
    device.lift_memory_limit()  # a warm worker's last job may have set one while the card was full
    return device


def describe_devices() -> list[str]:
    devices = map(tested, KINDS)
    return [device if isinstance(device, str) else f"{device.description}: self-test passed" for device in devices]
