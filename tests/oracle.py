"""The method in plain float64 torch, every splat against every pixel. It shares no code with the kernels."""

import math
from typing import NamedTuple

import torch

LEAST_ALPHA, MOST_ALPHA, SATURATED = 1 / 255, 0.99, 1e-4


class Reference(NamedTuple):
    colour: torch.Tensor
    alpha: torch.Tensor
    depth: torch.Tensor
    sure: torch.Tensor  # pixels at which float32 cannot tip a splat over a cut-off
    centres: torch.Tensor  # (n, 2), in pixels
    reached: torch.Tensor  # (n, height, width): where each splat is above the least alpha
    unlimited: torch.Tensor  # (n, height, width): alpha before its limits
    weights: torch.Tensor  # (n, height, width)


def harmonics_basis(directions, degree):
    """From the recurrence of the associated Legendre functions."""
    x, y, z = directions.unbind(-1)
    basis = {}
    around = torch.ones_like(x).to(torch.complex128)
    for m in range(degree + 1):
        before, legendre = 0, torch.full_like(z, (-1) ** m * math.prod(range(1, 2 * m, 2)))
        for band in range(m, degree + 1):
            norm = math.sqrt((2 * band + 1) / (4 * math.pi) * math.factorial(band - m) / math.factorial(band + m))
            scaled = norm * legendre * (math.sqrt(2) if m else 1)
            basis[band, -m], basis[band, m] = scaled * around.imag, scaled * around.real
            before, legendre = legendre, ((2 * band + 1) * z * legendre - (band + m) * before) / (band + 1 - m)
        around = around * torch.complex(x, y)
    return torch.stack([basis[key] for key in sorted(basis)], -1)


def rotation_matrices(quaternions):
    unit = quaternions / quaternions.norm(dim=-1, keepdim=True)
    real, imaginary = unit[:, :1, None], unit[:, 1:]
    identity = torch.eye(3, dtype=torch.float64).expand(len(unit), 3, 3)
    cross = torch.linalg.cross(identity, imaginary[:, None].expand(-1, 3, 3))
    return identity + 2 * real * cross + 2 * cross @ cross


def project(splats, camera, antialiased):
    """Centres, covariances and opacities on the screen, depths and colours."""
    pose = torch.tensor(camera.camera_from_world)
    focal, centre, size = torch.tensor(
        [camera.focal, camera.principal_point, (camera.width, camera.height)], dtype=torch.float64
    )
    local = splats.positions @ pose[:3, :3].T + pose[:3, 3]
    divisor = torch.ones_like(local[:, 2:]) if camera.orthographic else local[:, 2:]
    rays = local[:, :2] / divisor
    slant = rays.clamp((-0.15 * size - centre) / focal, (1.15 * size - centre) / focal) * (not camera.orthographic)
    jacobian = torch.cat([torch.diag_embed(focal / divisor), (-focal * slant / divisor)[..., None]], -1)
    spread = jacobian @ pose[:3, :3] @ (rotation_matrices(splats.rotations) * splats.log_scales.exp()[:, None])
    sharp = spread @ spread.mT
    covariances = sharp + (0.1 if antialiased else 0.3) * torch.eye(2, dtype=torch.float64)
    opacities = splats.opacity_logits.sigmoid()
    if antialiased:
        opacities = opacities * (sharp.det() / covariances.det()).sqrt()

    sight = pose[2, :3].expand_as(local) if camera.orthographic else splats.positions - torch.tensor(camera.position)
    basis = harmonics_basis(sight / sight.norm(dim=-1, keepdim=True), math.isqrt(splats.harmonics.shape[1]) - 1)
    colours = (0.5 + torch.einsum("nk,nkc->nc", basis, splats.harmonics)).clamp(min=0)
    return rays * focal + centre, covariances, opacities, local[:, 2], colours


def render(splats, camera, near=0.2, antialiased=False, depth_limit=None):
    centres, covariances, opacities, depths, colours = project(splats, camera, antialiased)
    dx = torch.arange(camera.width) + 0.5 - centres[:, 0, None, None]
    dy = torch.arange(camera.height)[:, None] + 0.5 - centres[:, 1, None, None]
    conic = covariances.inverse()[..., None, None]
    distance = conic[:, 0, 0] * dx**2 + 2 * conic[:, 0, 1] * dx * dy + conic[:, 1, 1] * dy**2
    unlimited = (opacities * (depths > near))[:, None, None] * torch.exp(-distance / 2)
    reached = unlimited >= LEAST_ALPHA
    shown = reached if depth_limit is None else reached & (depths[:, None, None] < depth_limit)

    order = depths.float().argsort(stable=True)
    alpha = (unlimited.clamp(max=MOST_ALPHA) * shown)[order]
    transmittance = torch.cumprod(1 - alpha, 0) / (1 - alpha)
    weights = alpha * transmittance * (transmittance >= SATURATED)
    tipping = ((unlimited / LEAST_ALPHA - 1).abs() < 1e-4) | ((unlimited / MOST_ALPHA - 1).abs() < 2e-5)
    return Reference(
        colour=torch.einsum("nyx,nc->yxc", weights, colours[order]),
        alpha=weights.sum(0),
        depth=torch.einsum("nyx,n->yx", weights, depths[order]),
        sure=~tipping.any(0),
        centres=centres,
        reached=reached,
        unlimited=unlimited,
        weights=weights[order.argsort()],
    )


def ssim(a, b):
    """The mean over (height, width, 3) pictures, with zeros beyond their edges."""
    bell = torch.exp(-(torch.arange(-5, 6, dtype=torch.float64) ** 2) / (2 * 1.5**2))
    window = torch.outer(bell, bell) / bell.sum() ** 2

    def blur(picture):
        return torch.nn.functional.conv2d(picture.permute(2, 0, 1)[:, None], window[None, None], padding=5)

    mean_a, mean_b = blur(a), blur(b)
    variances = blur(a * a) - mean_a**2 + blur(b * b) - mean_b**2
    covariance = blur(a * b) - mean_a * mean_b
    brightness = (2 * mean_a * mean_b + 0.01**2) / (mean_a**2 + mean_b**2 + 0.01**2)
    return (brightness * (2 * covariance + 0.03**2) / (variances + 0.03**2)).mean()


def loss(picture, photo, ssim_weight=0.2):
    return (1 - ssim_weight) * (picture - photo).abs().mean() + ssim_weight * (1 - ssim(picture, photo))
