"""Colours and text that every assay's interactive figures share."""

import base64
import html
from typing import Any

Json = dict[str, Any]
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#222222")
"""Okabe and Ito's, which colour-blind readers can tell apart."""
GREY, CAPTION_GREY = "#8a94a0", "#4b5563"


def text(words: str) -> str:
    """Plotly reads tags in what it shows, and fills in %{...} in a hover."""
    return html.escape(words, quote=False).replace("%{", "%\u200b{")


def backdrop(jpeg: bytes, left: float, top: float, width: float, height: float) -> Json:
    """One of a layout's `images`."""
    place = {"x": left, "y": top, "sizex": width, "sizey": height, "xref": "x", "yref": "y"}
    source = f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
    return {"source": source, **place, "sizing": "stretch", "layer": "below"}


def picture_axes(left: float, top: float, right: float, bottom: float) -> Json:
    """Square units, and y downwards."""
    bare = {"visible": False, "constrain": "domain"}
    return {
        "xaxis": {**bare, "range": [left, right]},
        "yaxis": {**bare, "range": [bottom, top], "scaleanchor": "x"},
    }
