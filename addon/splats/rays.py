"""What a camera sees of each splat, sampled on a sparse grid of its pixels.

Along those rays the blend is the renderer's own. The grid is as fine as a fixed number of hits allows, which bounds
the time and memory of a view whatever its size.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from .arrays import Doubles, Floats
from .blocks import blocks, for_each_block, in_parallel
from .camera import Camera
from .progress import counted
from .splats import Splats
from .subsets import Indices, spread
from .transform import rotation_matrices

HITS = 600_000  # in one view
MOST_RAYS = 50_000  # their numbers fit 16 bits, which NumPy sorts by radix
LEAST_ALPHA, MOST_ALPHA = 0.01, 0.99
BLUR = 0.3  # the variance that renderers add, in pixels squared
MARGIN = 0.15  # of the picture: beyond it, renderers stop a footprint's slant from growing
NEAR = 0.04  # of the cameras' radius: training draws nothing nearer
UPPER = np.triu_indices(3)
IDENTITY = np.eye(3, dtype=np.float32)[UPPER][:, None]


@dataclass(frozen=True, eq=False)
class Ellipsoids:
    """Splats laid out for projecting again and again, a row for each coordinate."""

    positions: Floats  # (3, n)
    covariances: Floats  # (6, n), the upper triangle
    reaches: Floats  # (n,), beyond which a splat is fainter than LEAST_ALPHA
    opacities: Floats  # (n,)
    antialiased: bool

    @staticmethod
    def of(splats: Splats) -> "Ellipsoids":
        positions, covariances = (np.empty((rows, len(splats)), np.float32) for rows in (3, 6))
        reaches = np.empty(len(splats), np.float32)

        def lay_out(block: slice) -> None:
            axes = rotation_matrices(splats.rotations[block]).transpose(1, 2, 0) * splats.scales[block].T
            positions[:, block] = splats.positions[block].T
            covariances[:, block] = (axes[UPPER[0]] * axes[UPPER[1]]).sum(axis=1)
            reaches[block] = np.sqrt(_squared_reach(splats.opacities[block]) * covariances[[0, 3, 5], block].sum(0))

        for_each_block(len(splats), lay_out)
        return Ellipsoids(positions, covariances, reaches, splats.opacities.clip(0, 1), splats.antialiased)


@dataclass(frozen=True, eq=False)
class Sight:
    """The splats in one picture, and their hits ray by ray, front to back."""

    camera: Camera
    rays: int
    rows: Indices  # of the splats in the picture
    depths: Floats  # of each of them
    distances: Floats  # likewise
    hits: Indices  # into the three above
    lengths: Indices  # the number of hits of each ray that has any
    pixels: Doubles  # (2, n): where each of those rays is in the picture
    alphas: Floats  # of each hit
    transmittances: Floats  # in front of each hit

    def behind(self, values: Floats) -> Floats:
        """For each hit, the sum of `values` over the later hits of its ray."""
        sums = values.cumsum(dtype=np.float64)
        return (sums[self.lengths.cumsum() - 1].repeat(self.lengths) - sums).astype(np.float32)

    def totals(self, values: Floats) -> Floats:
        """For each splat in the picture, the sum of `values` over its hits."""
        return np.bincount(self.hits, values, len(self.rows)).astype(np.float32)


def outer(vectors: Floats) -> Floats:
    """The upper triangle (6, n) of each vector's (3, n) product with itself."""
    products = np.empty((6, vectors.shape[1]), np.float32)
    for product, first, second in zip(products, *UPPER, strict=True):
        np.multiply(vectors[first], vectors[second], out=product)
    return products


def varied(cameras: Sequence[Camera], count: int) -> list[Camera]:
    """At most `count` cameras, each as unlike those before it in place and direction as can be."""
    if len(cameras) <= count:
        return list(cameras)
    places = np.array([camera.position for camera in cameras])
    places -= places.mean(axis=0)
    size = np.sqrt(places.var(axis=0).sum()) or 1
    poses = np.hstack([places / size, [2 * camera.camera_from_world[2, :3] for camera in cameras]])
    chosen, distances = [], np.full(len(cameras), np.inf)
    for _ in range(count):
        chosen.append(index := int(distances.argmax()))
        distances = np.minimum(distances, np.linalg.norm(poses - poses[index], axis=1))
        distances[index] = -1
    return [cameras[index] for index in chosen]


def survey[Result](
    ellipsoids: Ellipsoids, cameras: Sequence[Camera], measure: Callable[[Sight], Result]
) -> Iterator[Result]:
    """What `measure` makes of each camera's sight, in order."""
    if not cameras:
        return
    places = np.array([camera.position for camera in cameras])
    near = max(NEAR * float(np.linalg.norm(places - places.mean(axis=0), axis=1).max()), 1e-4)
    shifts = np.random.default_rng(0).random((len(cameras), 2))

    def look(index: int) -> Result:
        return measure(sight_of(ellipsoids, cameras[index], near, shifts[index]))

    yield from in_parallel(look, counted(range(len(cameras))))


def sight_of(ellipsoids: Ellipsoids, camera: Camera, near: float, shift: Doubles) -> Sight:
    """`shift` (2,) is where each ray lies in its cell of the grid, from 0 to 1."""
    found = [_footprints(ellipsoids, block, camera, near) for block in blocks(len(ellipsoids.opacities))]
    rows, footprints = (np.concatenate(parts, axis=-1) for parts in zip(*found, strict=True))
    depths, distances, opacities, x, y, height, slant, width = footprints
    pixels = camera.width * camera.height
    reach = _squared_reach(opacities)
    areas = np.minimum(np.pi / pixels * width * height, 1 / np.maximum(reach, 2))
    spacing = float(np.sqrt(pixels * max((areas * reach).sum() / HITS, 1 / MOST_RAYS)))
    columns, lines = (max(1, round(side / spacing)) for side in (camera.width, camera.height))
    step_x, step_y = camera.width / columns, camera.height / lines

    # From here on lengths are in steps of the grid, and rays are at whole numbers.
    y, height = y / step_y - float(shift[1]), height / step_y
    first, counts = _whole_numbers_within(y, height * np.sqrt(reach), lines)
    order = np.flatnonzero(counts)
    order = order[depths[order].argsort()]
    spans, line = spread(counts[order])
    spans = order[spans]
    line += first[spans]
    down = (line.astype(np.float32) - y[spans]) / height[spans]
    middles, widths = (x[spans] + slant[spans] * down) / step_x - float(shift[0]), width[spans] / step_x
    first, counts = _whole_numbers_within(middles, widths * np.sqrt((reach[spans] - down**2).clip(0)), columns)
    peaks = opacities[spans] * np.exp(-0.5 * down**2)

    span, column = spread(counts)
    column += first[span]
    across = (column.astype(np.float32) - middles[span]) / widths[span]
    alphas = np.minimum(peaks[span] * np.exp(-0.5 * across**2), MOST_ALPHA)
    rays = ((line * columns)[span] + column).astype(np.uint16)
    order = rays.argsort(kind="stable")
    hits, alphas, lengths = spans[span][order], alphas[order], np.bincount(rays)
    line, column = np.divmod(np.flatnonzero(lengths), columns)
    lengths, places = lengths[lengths > 0], np.array([(column + shift[0]) * step_x, (line + shift[1]) * step_y])

    logs = np.log1p(-alphas)
    before = logs.cumsum(dtype=np.float64) - logs
    before -= before[lengths.cumsum() - lengths].repeat(lengths)
    transmittances = np.exp(before.clip(-30).astype(np.float32))
    return Sight(camera, columns * lines, rows, depths, distances, hits, lengths, places, alphas, transmittances)


def framed(points: Floats, camera: Camera) -> tuple[Floats, Floats, Floats]:
    """The points (3, n) in the camera's frame with x and y times its focal lengths, and that map (3, 4).

    Last comes how far each is outside the picture, in the units of that x and y.
    """
    size, middle = np.array([(camera.width, camera.height), camera.principal_point], np.float32)[..., None]
    matrix = (camera.camera_from_world[:3] * np.array([*camera.focal, 1])[:, None]).astype(np.float32)
    local = matrix[:, :3] @ points + matrix[:, 3:]
    divisors = 1 if camera.orthographic else local[2]
    return local, matrix, np.maximum(*(np.abs(local[:2] + (middle - size / 2) * divisors) - size / 2 * divisors))


def _squared_reach(opacities: Floats) -> Floats:
    """In standard deviations."""
    return np.asarray(2 * np.log(np.maximum(opacities / LEAST_ALPHA, 1)), np.float32)


def _whole_numbers_within(middles: Floats, radii: Floats, limit: int) -> tuple[Indices, Indices]:
    """The first and the count of those from 0 to below `limit`."""
    first = np.ceil(middles - radii).clip(0, limit).astype(np.intp)
    return first, np.ceil(middles + radii).clip(0, limit).astype(np.intp) - first


def _footprints(ellipsoids: Ellipsoids, block: slice, camera: Camera, near: float) -> tuple[Indices, Floats]:
    """The splats that reach the picture, and (8, n) their depth, distance, opacity, centre and Cholesky factor.

    That factor of the covariance is the deviation in y, what x moves by with it, and the deviation in x that is left.
    """
    local, matrix, beyond = framed(ellipsoids.positions[:, block], camera)
    size, middle = np.array([(camera.width, camera.height), camera.principal_point], np.float32)[..., None]
    reaches = ellipsoids.reaches[block] * float(np.hypot(max(camera.focal), size.max() / 2))
    rows = np.flatnonzero((beyond < reaches) & (local[2] > near))

    local = local.take(rows, axis=1)
    zoom = np.float32(1) if camera.orthographic else 1 / local[2]
    centres = local[:2] * zoom
    u, v = centres.clip(-MARGIN * size - middle, (1 + MARGIN) * size - middle) * (not camera.orthographic)
    products = matrix[UPPER[0], :3, None] * matrix[UPPER[1], None, :3]
    turn = (products + np.triu(products.transpose(0, 2, 1), 1))[:, *UPPER]
    xx, xy, xz, yy, yz, zz = turn @ ellipsoids.covariances[:, block].take(rows, axis=1) * zoom**2
    xx, xy, yy = xx - u * (2 * xz - u * zz), xy - v * xz - u * (yz - v * zz), yy - v * (2 * yz - v * zz)
    height = np.sqrt(yy.clip(0) + BLUR)
    slant = xy / height
    width = np.sqrt((xx - slant**2).clip(0) + BLUR)
    opacities = ellipsoids.opacities[block][rows]
    if ellipsoids.antialiased:
        opacities *= np.minimum(np.sqrt((xx * yy - xy**2).clip(0)) / (width * height), 1)
    slants = centres / np.array(camera.focal, np.float32)[:, None] * (not camera.orthographic)
    distances = local[2] * np.sqrt(1 + slants[0] ** 2 + slants[1] ** 2)
    footprints = [local[2], distances, opacities, *(centres + middle), height, slant, width]
    return rows + block.start, np.array(footprints)
