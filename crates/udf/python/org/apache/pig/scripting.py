"""What a driver imports, for CPython. A worker imports it too, when it reads a driver for its functions."""

from pigiron_driver.scripts import BoundScript, Pig

__all__ = ["BoundScript", "Pig"]
