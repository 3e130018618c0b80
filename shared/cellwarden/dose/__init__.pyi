from .controls import z_prime as z_prime
from .curves import fit_curve as fit_curve
from .synergy import score_synergy as score_synergy
from .table.analysis import analyse_table as analyse_table
