"""Finds and measures the spheroids in a picture, with no training and no setting."""

from cellwarden.spheroids.segmentation.masks import painted
from cellwarden.spheroids.segmentation.segmenting import Segmentation, segment

__all__ = ["Segmentation", "painted", "segment"]
