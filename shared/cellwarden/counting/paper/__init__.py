"""The methods of the paper on counting cells with a U-Net, and its study."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
