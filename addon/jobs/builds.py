"""Which build of torch, and which CuPy, suit a machine."""

import subprocess
from dataclasses import dataclass

from . import runtime

# CuPy will not compile without CUDA's headers, which torch brings along on Linux but not on Windows.
_CUDA_12 = ("cupy-cuda12x>=14", "nvidia-cuda-runtime-cu12")
_CUDA_13 = ("cupy-cuda13x", "nvidia-cuda-runtime>=13,<14")
# A build, by the name of PyTorch's own index for it -> what it adds to the runtime.
BUILDS = {"cpu": (), "cu126": _CUDA_12, "cu128": _CUDA_12, "cu130": _CUDA_13}


@dataclass(frozen=True)
class Card:
    """An NVIDIA card."""

    driver: int  # the driver's major version
    capability: float

    @property
    def fault(self) -> str:
        """Why it cannot train, if so."""
        if self.capability < 7.5:
            return "The NVIDIA card is older than the GTX 16 and RTX 20 series, and cannot train."
        return "To train on the NVIDIA card, update its driver first." if self.driver < 528 else ""


def find_card() -> Card | None:
    """The newest card, from the tool that comes with NVIDIA's driver."""
    command = ["nvidia-smi", "--query-gpu=driver_version,compute_cap", "--format=csv,noheader"]
    try:
        listing = subprocess.run(
            command, capture_output=True, text=True, check=True, timeout=60, **runtime.IN_BACKGROUND
        )
        rows = [line.split(",") for line in listing.stdout.splitlines()]
        cards = [Card(int(driver.split(".")[0]), float(capability)) for driver, capability in rows]
    except (OSError, ValueError, subprocess.SubprocessError):
        return None
    return max(cards, key=lambda card: card.capability, default=None)


def build_for(card: Card | None) -> str:
    if card is None or card.fault:
        return "cpu"
    if card.driver >= 580:
        return "cu130"
    return "cu128" if card.capability >= 10 else "cu126"


def indexes_for(build: str, platform: str) -> list[str | None]:
    """Where a build's torch is, best first: one of PyTorch's own indexes, or None for PyPI.

    PyPI's torch is for CUDA 13 on Linux, where it also runs on a CPU but is gigabytes larger. Elsewhere it is for CPUs.
    """
    if platform != "linux":
        return [None if build == "cpu" else build]
    if build == "cpu":
        return [build, None]
    return [None if build == "cu130" else build]
