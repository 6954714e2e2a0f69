"""The parts, and the options that they share. A part is a function of a `Bench` that records rows."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Part:
    function: str  # module:name
    summary: str
    for_each_capture: bool = True
    needs: str | None = None  # a module without which it is skipped


PARTS = {
    "device": Part("checks:device", "the device's self-test, and the packages' versions", False),
    "tests": Part("checks:tests", "the kernels against the oracle", False, needs="pytest"),
    "sanitizer": Part("checks:sanitizer", "the same tests under compute-sanitizer", False, needs="pytest"),
    "stages": Part("stages:stages", "a step's time by stage, each beside its floor"),
    "commands": Part("commands:commands", "each preset as a whole command: time, scores and peak memory"),
    "curves": Part("training:curves", "each preset's held-out PSNR against time"),
    "memory": Part("training:memory", "training memory for a million splats"),
    "start": Part("commands:start", "from a job to its first step, beside decoding the photos"),
    "ablation": Part("recipe:ablation", "a preset without each of its ingredients"),
    "exposure": Part("recipe:exposure", "clean photos, and ones with uneven exposure and a vignette"),
    "zoom": Part(
        "recipe:zoom", "scores at a quarter and at four times the trained size, with and without anti-aliasing"
    ),
    "frames": Part("frames:frames", "pictures a second"),
    "gsplat-step": Part("gsplat_peer:step", "render plus gradient, and a whole step, beside gsplat's", needs="gsplat"),
    "gsplat": Part("gsplat_peer:curve", "PSNR against time of gsplat's default recipe", needs="gsplat"),
    "litegs": Part("peers:litegs", "PSNR against time of LiteGS"),
    "opensplat": Part("peers:opensplat", "PSNR against time of OpenSplat"),
    "ply": Part("ply:ply", "reading and writing a PLY, beside moving its bytes", False),
    "interfaces": Part("interfaces:interfaces", "operators and commands, beside floors", False, needs="bpy"),
    "formats": Part("formats:formats", "conversions and their errors, beside splat-transform", False, needs="bpy"),
    "poses": Part("poses:poses", "solving a capture's photos, beside pycolmap's default pipeline", needs="bpy"),
    "editing": Part("editing:editing", "each editing operator, beside copying the splats", False, needs="bpy"),
    "viewport": Part("viewport:viewport", "a frame of the viewport, beside Blender's own splats", False, needs="bpy"),
    "render": Part("render:render", "a final frame, beside Cycles", False, needs="bpy"),
    "enabling": Part("enabling:enabling", "Blender's start with and without the add-on", False, needs="bpy"),
    "preview": Part("preview:preview", "what the live preview costs training", needs="bpy"),
    "scale": Part("scale.growth:scale", "each job at its usual size and at ten times that", False, needs="bpy"),
    "plot": Part("plot:plot", "the curves so far, as a picture", needs="matplotlib"),
    "targets": Part("targets:targets", "the results so far, as ratios beside the targets"),
    "gaps": Part("gaps:gaps", "the features timed so far, the furthest behind first", False),
}


@dataclass(frozen=True)
class Options:
    """One run of one part. The driver's flags explain most of these."""

    part: str
    capture: str
    started: float  # by time.time()
    out: str
    limit: float | None
    device: str
    tests: str
    presets: list[str]
    scene: str
    max_size: int
    seed: int
    points: int
    splats: int
    frame: list[int]
    counts: list[int]
    photos: list[int]
    ply: str | None
    repeats: int
    only: list[str] | None
    usual_size: int | None
    cpu_time: bool
    peer_steps: int | None
    peer_seconds: float | None
    goal: float | None
    litegs: str | None
    opensplat: str | None
    splat_transform: str | None
    stop_at: float | None
    blender: str | None
