"""Calcein-stained cells in a dome of gel on a pillar, with their true outlines."""

from cellwarden.counting.simulator.scene import Scene, benchmark_spot, jpeg, spot
from cellwarden.counting.simulator.settings import CHIP, SPOT_PX, UM_PER_PX, Settings

__all__ = ["CHIP", "SPOT_PX", "UM_PER_PX", "Scene", "Settings", "benchmark_spot", "jpeg", "spot"]
