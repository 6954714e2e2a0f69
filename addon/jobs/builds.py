"""Which build of torch, and which CuPy, suit this machine."""

import subprocess
from dataclasses import dataclass

from . import runtime


@dataclass(frozen=True)
class Card:
    """An NVIDIA card."""

    driver: int  # the driver's major version
    capability: float


@dataclass(frozen=True)
class Build:
    backend: str | None  # uv's name for one of PyTorch's own indexes; None for PyPI
    cupy: str | None = None

    @property
    def cuda_packages(self) -> list[str]:
        """CuPy will not compile without CUDA's headers, which torch brings along on Linux but not on Windows."""
        headers = {"cupy-cuda12x": "nvidia-cuda-runtime-cu12", "cupy-cuda13x": "nvidia-cuda-runtime>=13,<14"}
        return [self.cupy, headers[self.cupy]] if self.cupy else []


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


def builds_for(platform: str, card: Card | None) -> list[Build]:
    """The builds to try, best first. PyPI's torch is for CUDA 13 on Linux, and for the CPU elsewhere."""
    if card and card.driver >= 580 and card.capability >= 7.5:
        return [Build(None if platform == "linux" else "cu130", "cupy-cuda13x")]
    if card and card.driver >= 528:
        return [Build("cu128" if card.capability >= 10 else "cu126", "cupy-cuda12x")]
    # PyPI's Linux build runs on a CPU too, but is gigabytes larger: it serves where only a PyPI mirror is in reach.
    return [Build("cpu"), Build(None)] if platform == "linux" else [Build(None)]
