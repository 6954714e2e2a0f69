"""Which build of torch, and which CuPy, suit a machine."""

import subprocess
from dataclasses import dataclass

from . import runtime

# CuPy will not compile without CUDA's headers, which torch brings along on Linux but not on Windows.
_CUDA_12 = ("cupy-cuda12x", "nvidia-cuda-runtime-cu12")
_CUDA_13 = ("cupy-cuda13x", "nvidia-cuda-runtime>=13,<14")
# A build, by the name of PyTorch's own index for it -> what it adds to the runtime.
BUILDS = {"cpu": (), "cu126": _CUDA_12, "cu128": _CUDA_12, "cu130": _CUDA_13}


@dataclass(frozen=True)
class Card:
    """An NVIDIA card."""

    driver: int  # the driver's major version
    capability: float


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
    if card is None or card.driver < 528:
        return "cpu"
    if card.driver >= 580 and card.capability >= 7.5:
        return "cu130"
    return "cu128" if card.capability >= 10 else "cu126"


def indexes_for(build: str, platform: str) -> list[str | None]:
    """Where a build's torch is, best first: one of PyTorch's own indexes, or None for PyPI.

    PyPI's torch is for CUDA 13 on Linux, where it also runs on a CPU but is gigabytes larger. Elsewhere it is for CPUs.
    """
    if platform == "linux":
        return {"cpu": ["cpu", None], "cu130": [None]}.get(build, [build])
    return [None if build == "cpu" else build]
