"""Each spheroid's shape and state from its picture, and each drug's potency from a lid of them."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
