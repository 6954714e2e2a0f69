"""The training photos, kept as bytes on the device for as long as they fit."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import torch

from ..capture import View, load_photo, photo_camera
from ..raster import Device
from ..raster.loss import DevicePhoto

MOST_PLANES = 5  # colour, alpha and a mask
SHARE_OF_MEMORY = 0.3


class Photos:
    def __init__(self, views: Sequence[View], max_size: int, device: Device) -> None:
        self._views, self._max_size, self._device = views, max_size, device
        self.cameras = [photo_camera(view, max_size) for view in views]
        largest = MOST_PLANES * max(camera.width * camera.height for camera in self.cameras)
        self.capacity = max(2, int(SHARE_OF_MEMORY * device.free_bytes()) // largest)
        self._held: dict[int, DevicePhoto] = {}

    def preload(self, on_photo: Callable[[int, int], None]) -> None:
        self.fetch(range(min(len(self._views), self.capacity)), on_photo)

    def fetch(
        self, indices: Sequence[int], on_photo: Callable[[int, int], None] = lambda done, total: None
    ) -> list[DevicePhoto]:
        """These photos, of which at most `capacity` may differ."""
        wanted = dict.fromkeys(indices)
        missing = [index for index in wanted if index not in self._held]
        # Every photo comes up once an epoch, so dropping the newest keeps hits that dropping the oldest would lose.
        spare = [index for index in self._held if index not in wanted]
        while len(self._held) + len(missing) > self.capacity:
            del self._held[spare.pop()]
        pool = ThreadPoolExecutor(torch.get_num_threads())
        try:
            for done, (index, photo) in enumerate(zip(missing, pool.map(self._load, missing), strict=True), 1):
                self._held[index] = photo
                on_photo(done, len(missing))
        finally:
            pool.shutdown(cancel_futures=True)
        return [self._held[index] for index in indices]

    def _load(self, index: int) -> DevicePhoto:
        photo = load_photo(self._views[index], self._max_size)
        return DevicePhoto(photo.pixels, photo.mask, self._device)
