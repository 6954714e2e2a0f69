"""LPIPS (Zhang et al., 2018): the lpips package's linear heads on VGG-16's features."""

import importlib.util
from collections.abc import Mapping
from pathlib import Path

import torch
from torch.nn import functional

from ..errors import InputError

BACKBONE = "timm/vgg16.tv_in1k"
STAGES = ((0, 2), (5, 7), (10, 12, 14), (17, 19, 21), (24, 26, 28))  # the convolutions' numbers in its features
IMAGENET_MEAN, IMAGENET_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
SMALLEST_SIDE = 16


class Lpips:
    def __init__(self, backbone: Mapping[str, torch.Tensor], where: torch.device) -> None:
        # The package itself is not imported: it would load torchvision and fetch a second copy of the backbone.
        package = importlib.util.find_spec("lpips")
        assert package
        assert package.origin
        # A pickle too old for `weights_only`, and as trustworthy as the code that was installed with it.
        heads = torch.load(Path(package.origin).parent / "weights/v0.1/vgg.pth", map_location=where, weights_only=False)
        self._heads = [heads[f"lin{stage}.model.1.weight"] for stage in range(len(STAGES))]
        self._backbone = {name: value.to(where) for name, value in backbone.items() if name.startswith("features.")}

    @classmethod
    def pretrained(cls, where: torch.device) -> "Lpips":
        """Downloads the backbone (530 MB) from Hugging Face the first time."""
        if not all(map(importlib.util.find_spec, ("lpips", "huggingface_hub", "safetensors"))):
            raise InputError("LPIPS needs more packages: install Splatsmith with its extra, [lpips]")
        from huggingface_hub import hf_hub_download
        from safetensors.torch import load_file

        try:
            weights = hf_hub_download(BACKBONE, "model.safetensors")
        except OSError as error:
            raise InputError(f"LPIPS needs {BACKBONE} from huggingface.co, which could not be had: {error}") from error
        return cls(load_file(weights), where)

    def __call__(self, first: torch.Tensor, second: torch.Tensor) -> float:
        """Of two pictures (height, width, 3) with values from 0 to 1."""
        if min(first.shape[:2]) < SMALLEST_SIDE:
            raise InputError(f"LPIPS needs pictures of at least {SMALLEST_SIDE} pixels a side")
        pair = torch.stack([first, second])
        features = ((pair - pair.new_tensor(IMAGENET_MEAN)) / pair.new_tensor(IMAGENET_DEVIATION)).permute(0, 3, 1, 2)
        distance = 0.0
        for stage, (layers, head) in enumerate(zip(STAGES, self._heads, strict=True)):
            features = functional.max_pool2d(features, 2) if stage else features
            for layer in layers:
                weight, bias = (self._backbone[f"features.{layer}.{part}"] for part in ("weight", "bias"))
                features = functional.conv2d(features, weight, bias, padding=1).relu_()
            unit = functional.normalize(features, eps=1e-10)
            distance += float((unit[0] - unit[1]).square().mean((1, 2)) @ head.flatten())
        return distance
