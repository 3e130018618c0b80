"""Colours and text that every assay's interactive figures share."""

import html
from typing import Any

Json = dict[str, Any]
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#222222")
"""Okabe and Ito's, which colour-blind readers can tell apart."""
GREY, CAPTION_GREY = "#8a94a0", "#4b5563"


def text(words: str) -> str:
    """Plotly reads tags in what it shows, and fills in %{...} in a hover."""
    return html.escape(words, quote=False).replace("%{", "%\u200b{")
