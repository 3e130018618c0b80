from .methods import METHODS as METHODS
from .methods import candidate as candidate
from .options import Study as Study
from .splits import protocol_splits as protocol_splits
from .study.running import run_study as run_study
from .views import VIEWS as VIEWS
from .views import encode as encode
