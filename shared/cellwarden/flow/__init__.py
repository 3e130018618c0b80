"""The shares of live, dead and apoptotic cells from flow imaging, and a monitor of the process."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
