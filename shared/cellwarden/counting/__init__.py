"""Counts fluorescent cells, in one image or on every spot of a micropillar chip."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
