from .options import Study as Study
from .study.running import run_study as run_study
