from .tiles import tiles as tiles
