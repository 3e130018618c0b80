"""The assay's fixed sizes and names."""

TILE_UM = 50
WORKING_UM_PER_PX = 0.5
"""Every image is brought to this scale, so no detector depends on the camera."""
TILE_PX = 100
COARSEST_UM_PER_PX = 1
"""Past this a nucleolus is under three pixels wide."""
LEAST_COLONY_FRACTION = 0.5
"""A tile with less colony than this is background, and is left out."""
GRADES = ("good", "moderate", "poor")
