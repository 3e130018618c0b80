"""The one training loop for every assay's networks. Nothing else in `learning` imports torch."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
