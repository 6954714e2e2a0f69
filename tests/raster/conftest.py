from splatsmith.tests.raster.devices import every_device  # noqa: F401
