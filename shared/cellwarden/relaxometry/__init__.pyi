from .measurement import Measurement as Measurement
from .options import Options as Options
from .result import Fit as Fit
from .result import Peak as Peak
