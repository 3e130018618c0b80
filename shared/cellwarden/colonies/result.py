"""What is found in one image of a culture."""

from cellwarden.assay import Result, Strict


class Tile(Strict):
    row: int
    column: int
    """From 1, at the top left."""
    x_px: float
    y_px: float
    """Its middle."""
    colony_fraction: float
    nucleoli: int
    crack_fraction: float
    differentiating_fraction: float
    """Both are shares of the tile's colony."""
    label: str | None = None
    probabilities: dict[str, float] | None = None


class Colonies(Result):
    um_per_px: float
    width_px: int
    height_px: int
    confluence: float
    """The share of the image that colonies cover."""
    tiles: tuple[Tile, ...]
    """Those that are at least half colony, row by row."""
    nucleoli_per_tile: float | None = None
    """In 2,500 µm² of colony. This and the next two are over all the tiles."""
    crack_fraction: float | None = None
    differentiating_fraction: float | None = None
    shares: dict[str, float] | None = None
    """Of the tiles' colony, in each of the model's grades and "unknown"."""
    culture: str | None = None
    day: float | None = None
    notes: tuple[str, ...] = ()

    @property
    def area_um2(self) -> float:
        return self.width_px * self.height_px * self.um_per_px**2

    @property
    def colony_tiles(self) -> float:
        """The tiles' colony, in whole tiles."""
        return sum(tile.colony_fraction for tile in self.tiles)
