"""What the command line says about files, captures and results."""

from collections import Counter
from pathlib import Path
from typing import Any

from ..capture import Capture
from ..splats import Splats


def is_splat_file(path: Path) -> bool:
    """Whatever is not a capture's folder or one of its model's files."""
    return not path.is_dir() and path.suffix.lower() not in (".bin", ".txt", ".json", ".db", ".ini")


def describe_splats(splats: Splats) -> dict[str, Any]:
    facts: dict[str, Any] = {"splats": len(splats), "sh_degree": splats.sh_degree, "antialiased": splats.antialiased}
    if len(splats):
        facts["minimum"] = (splats.positions.min(0) + splats.origin).round(6).tolist()
        facts["maximum"] = (splats.positions.max(0) + splats.origin).round(6).tolist()
    return facts


def describe_capture(capture: Capture) -> dict[str, Any]:
    sizes = Counter(f"{view.camera.width}x{view.camera.height}" for view in capture.views)
    return {
        "source": str(capture.source),
        "photos": len(capture.views),
        "commonest_size": sizes.most_common(1)[0][0],
        "seed_points": len(capture.seed_positions),
        "extent": capture.extent,
        **({"notes": " ".join(capture.notes)} if capture.notes else {}),
    }


def describe_result(result: dict[str, Any]) -> str:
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
