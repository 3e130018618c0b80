"""Learns a spheroid's state and viability from labelled pictures or tables, and judges new ones."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
