from .cells import Cells as Cells
