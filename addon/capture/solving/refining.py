"""From placed photos to the finished model: the lenses, all the points, and the last adjustment."""

from collections import Counter
from collections.abc import Collection

import numpy as np
import pycolmap

from ...threads import CORES
from .links import Links
from .progress import Report

STAGE = "Refining the poses"
MOST_MATCHES = 5_000_000  # in the last adjustment, which bounds its memory
WELL_SEEN = 10  # photos, for a lens to get a second radial term and a principal point of its own
LEAST_GAIN = 0.005  # of the reprojection error, for the principal point to leave the centre
MOST_SHIFT = 0.03  # of the longer side; any further, and the camera's path did not determine it
LEAST_BEND = 0.0005  # of the longer side. Undistorting by less would cost the photos more sharpness than it gains


def refine(model: pycolmap.Reconstruction, links: Links, report: Report) -> pycolmap.Reconstruction:
    report(STAGE, 0, 4)
    photo_counts = Counter(model.image(photo).camera_id for photo in model.reg_image_ids())
    little_seen = {lens for lens, count in photo_counts.items() if count < WELL_SEEN}
    for camera in map(model.camera, photo_counts.keys() - little_seen):
        camera.model, camera.params = pycolmap.CameraModelId.RADIAL, [*camera.params, 0]
    _adjust(model)
    report(STAGE, 1, 4)
    shifted = pycolmap.Reconstruction(model)
    _adjust(shifted, principal_points=True, fixed_lenses=little_seen)
    gain = 1 - shifted.compute_mean_reprojection_error() / model.compute_mean_reprojection_error()
    if gain > LEAST_GAIN and all(_shift(shifted.camera(lens)) < MOST_SHIFT for lens in photo_counts):
        model = shifted
    for camera in map(model.camera, photo_counts):
        if _bend(camera) < LEAST_BEND:
            camera.model, camera.params = pycolmap.CameraModelId.SIMPLE_PINHOLE, list(camera.params[:3])

    report(STAGE, 2, 4)
    options = pycolmap.IncrementalPipelineOptions()
    cache = links.for_colmap(0, MOST_MATCHES // len(links.matches))
    for lens, camera in model.cameras.items():  # the mapper insists on the same kinds
        cache.camera(lens).model, cache.camera(lens).params = camera.model, list(camera.params)
    mapper = pycolmap.IncrementalMapper(cache)
    mapper.begin_reconstruction(model)
    for photo in model.reg_image_ids():
        mapper.triangulate_image(options.get_triangulation(), photo)
    for done in 3, 4:
        mapper.complete_and_merge_tracks(options.get_triangulation())
        mapper.filter_points(options.get_mapper())
        _adjust(model)
        report(STAGE, done, 4)
    mapper.filter_points(options.get_mapper())
    model.normalize()
    return model


def _adjust(model: pycolmap.Reconstruction, principal_points: bool = False, fixed_lenses: Collection[int] = ()) -> None:
    options, config = pycolmap.BundleAdjustmentOptions(), pycolmap.BundleAdjustmentConfig()
    options.refine_principal_point, options.print_summary = principal_points, False
    options.ceres.loss_function_type = pycolmap.LossFunctionType.CAUCHY
    solver = options.ceres.solver_options
    solver.num_threads, solver.max_num_iterations, solver.function_tolerance = CORES, 15, 1e-4
    for photo in model.reg_image_ids():
        config.add_image(photo)
    for lens in fixed_lenses:
        config.set_constant_cam_intrinsics(lens)
    config.fix_gauge(pycolmap.BundleAdjustmentGauge.TWO_CAMS_FROM_WORLD)
    pycolmap.create_default_bundle_adjuster(options, config, model).solve()
    model.update_point_3d_errors()


def _shift(camera: pycolmap.Camera) -> float:
    size = np.array([camera.width, camera.height])
    return float(np.linalg.norm(camera.params[1:3] - size / 2) / size.max())


def _bend(camera: pycolmap.Camera) -> float:
    """How far the lens moves any pixel from where the best pinhole has it, over the photo's longer side."""
    radii = np.linspace(0, np.hypot(camera.width, camera.height) / 2 / camera.focal_length, 20)
    bent = np.asarray(camera.img_from_cam(np.c_[radii, 0 * radii, np.ones_like(radii)]))[:, 0] - camera.params[1]
    return float(np.abs(bent - radii * (bent @ radii) / (radii @ radii)).max() / max(camera.width, camera.height))
