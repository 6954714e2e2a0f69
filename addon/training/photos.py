"""The training photos, kept as bytes on the device for as long as they fit."""

import weakref
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import torch

from ..capture import View, load_photo, photo_camera
from ..capture.memory import BYTES_PER_PHOTO_PIXEL
from ..raster import Device
from ..raster.photo import DevicePhoto
from ..splats import Camera, Doubles

SHARE_OF_MEMORY = 0.3

type Retouch = Callable[[DevicePhoto, Camera], DevicePhoto]


class Photos:
    """Photos are decoded in the background, so training starts as soon as the first is there."""

    def __init__(
        self, views: Sequence[View], max_size: int, origin: Doubles, device: Device, retouch: Retouch | None = None
    ) -> None:
        self._views, self._max_size, self._device, self._retouch = views, max_size, device, retouch
        self.cameras = [photo_camera(view, max_size).relative_to(origin) for view in views]
        largest = BYTES_PER_PHOTO_PIXEL * max(camera.width * camera.height for camera in self.cameras)
        self.capacity = min(len(views), max(2, int(SHARE_OF_MEMORY * device.free_bytes() / largest)))
        self.all_fit = self.capacity == len(views)
        self.most_bytes = int(self.capacity * largest)
        self._held: dict[int, Future[DevicePhoto] | DevicePhoto] = {}
        self._reduced: dict[int, DevicePhoto] = {}
        self._pool = ThreadPoolExecutor(torch.get_num_threads(), "splatsmith-photos")
        weakref.finalize(self, self._pool.shutdown, wait=False, cancel_futures=True)

    def request(self, coming: Sequence[int]) -> None:
        """Starts loading as many of the coming photos as fit."""
        wanted = list(dict.fromkeys(coming))[: self.capacity]
        missing = [index for index in wanted if index not in self._held]
        # Every photo comes up once an epoch, so dropping the newest keeps hits that dropping the oldest would lose.
        keep = set(wanted)
        spare = [index for index in self._held if index not in keep]
        while len(self._held) + len(missing) > self.capacity:
            dropped = spare.pop()
            if isinstance(loading := self._held.pop(dropped), Future):
                loading.cancel()
            self._reduced.pop(dropped, None)
        for index in missing:
            self._held[index] = self._pool.submit(load, self._views[index], self._max_size, self._device)

    def get(self, index: int, width: int, height: int) -> DevicePhoto:
        """A photo that was requested, at this size or its own."""
        photo = self._held[index]
        if isinstance(photo, Future):  # retouching launches kernels, which the loading threads must not
            photo = self._retouch(photo.result(), self.cameras[index]) if self._retouch else photo.result()
            self._held[index] = photo
        if photo.planes.shape[1:] == (height, width):
            self._reduced.pop(index, None)
            return photo
        if index not in self._reduced or self._reduced[index].planes.shape[1:] != (height, width):
            self._reduced[index] = photo.reduced(width, height)
        return self._reduced[index]


def load(view: View, max_size: int, device: Device) -> DevicePhoto:
    photo = load_photo(view, max_size)
    return DevicePhoto.of(photo.pixels, photo.mask, device)
