from .analysis import analyse as analyse
from .analysis import read as read
from .exports import export as export
from .figures.comparison import together as together
from .figures.dashboard import plot as plot
from .figures.report import draw as draw
from .mask import colony_mask as colony_mask
from .simulated import write_simulated as write_simulated
