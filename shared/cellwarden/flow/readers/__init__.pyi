from .finding import find_runs as find_runs
from .names import passes_over as passes_over
from .opening import check_run as check_run
from .opening import open_run as open_run
from .options import ReadOptions as ReadOptions
from .pictures import read_crop as read_crop
from .run import Batch as Batch
from .run import Run as Run
