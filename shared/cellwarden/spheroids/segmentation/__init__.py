"""Finds and measures the spheroids in a picture, with no training and no setting."""

from cellwarden.spheroids.segmentation.segmenting import Segmentation, painted, segment

__all__ = ["Segmentation", "painted", "segment"]
