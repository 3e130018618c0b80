"""A model's card as a page, with its score's tables and figures beside it."""

from pathlib import Path

from cellwarden.assay import assays
from cellwarden.learning.card import Card
from cellwarden.report.pages import embedded, write_figure, write_page
from cellwarden.tables import write_csv


def write_card(folder: Path, card: Card) -> Path:
    """Write the page, and return its path."""
    assay = assays()[card.assay]
    for name, rows in card.tables().items():
        write_csv(folder / f"{name}.csv", rows)
    pictures = {
        name: embedded(write_figure(folder / f"{name}.png", figure).read_bytes())
        for name, figure in assay.learning().figures(card).items()
    }
    page = folder / "report.html"
    return write_page(page, "model.html", assay=assay, card=card, pictures=pictures)
