"""Self-contained HTML pages."""

import base64
import io
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from cellwarden import __version__

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def write_page(path: Path, template: str, package: str = __package__, **values: Any) -> Path:
    """Fill a template of `package`, which may build on those here."""
    loader = ChoiceLoader([PackageLoader(package), PackageLoader(__package__)])
    pages = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    page = pages.get_template(template).stream(version=__version__, **values)
    page.dump(str(path), encoding="utf-8", errors="replace")
    return path


def png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=130, metadata={"Software": None})
    return buffer.getvalue()


def write_figure(path: Path, figure: Figure) -> Path:
    path.write_bytes(png(figure))
    return path


def embedded(picture: bytes) -> str:
    """An address that holds the PNG itself."""
    return "data:image/png;base64," + base64.b64encode(picture).decode()
