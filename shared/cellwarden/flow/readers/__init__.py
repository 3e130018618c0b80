"""Finds runs of a flow imaging microscope on disk, and reads their particles in batches."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
