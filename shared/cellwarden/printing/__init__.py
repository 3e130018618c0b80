"""The hanging-drop printer: it seeds a lid, doses it a day later, and photographs it after that."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
