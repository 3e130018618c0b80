"""Self-contained HTML pages."""

from __future__ import annotations

import base64
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from cellwarden import __version__

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def write_page(path: Path, template: str, **values: Any) -> Path:
    pages = Environment(
        loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined
    )
    page = pages.get_template(template).stream(version=__version__, **values)
    page.dump(str(path), encoding="utf-8", errors="replace")
    return path


def write_figure(path: Path, figure: Figure) -> Path:
    figure.savefig(path, dpi=130, metadata={"Software": None})
    return path


def embedded(png: Path) -> str:
    """An address that holds the picture itself."""
    return "data:image/png;base64," + base64.b64encode(png.read_bytes()).decode()
