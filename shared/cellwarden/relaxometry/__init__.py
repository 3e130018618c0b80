"""T1–T2 relaxometry: from an inversion-recovery CPMG measurement to a map and its peaks."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
