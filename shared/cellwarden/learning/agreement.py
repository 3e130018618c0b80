"""How well several graders agree with each other, and a model with them."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from statistics import fmean

from cellwarden.assay import Cell, Strict, Summary, natural_order
from cellwarden.learning.concordance import Pair, cohen_kappa, consensus, f_measures, fleiss_kappa

Votes = Mapping[str, str]
"""One tile's grades, by grader. Equal grades must be spelled alike."""


class Likeness(Strict):
    """Of some grades to a reference."""

    tiles: int
    f_measure: dict[str, float]
    """For each class that the reference has."""
    mean_f_measure: float
    kappa: float | None
    """Cohen's."""

    @classmethod
    def of(cls, pairs: Sequence[Pair]) -> Likeness | None:
        if not (each := f_measures(pairs)):
            return None
        mean, kappa = fmean(each.values()), cohen_kappa(pairs)
        return cls(tiles=len(pairs), f_measure=each, mean_f_measure=mean, kappa=kappa)


class Standing(Strict):
    """One grader against the consensus of the others, which their own grade has no part in."""

    grader: str
    graded: int
    own: Likeness | None
    """None if no other grader has seen their tiles."""
    model: Likeness | None
    """The model's held-out answers in their place: the same tiles, against the same consensus."""


class Duo(Strict):
    graders: tuple[str, str]
    likeness: Likeness


class Agreement(Strict):
    tiles: int
    shared: int
    """The tiles with two grades or more."""
    tied: int
    """The tiles with no consensus, which teach nothing."""
    fleiss_kappa: float | None
    graders: tuple[Standing, ...]
    pairs: tuple[Duo, ...]

    def records(self) -> list[dict[str, Cell]]:
        """A spreadsheet row for each grader, and below it one for the model in their place."""
        classes = sorted({name for s in self.graders if s.own for name in s.own.f_measure})
        return [
            {
                "grader": standing.grader,
                "grades_by": by,
                "tiles": own.tiles,
                **{f"f_measure of {name}": own.f_measure.get(name) for name in classes},
                "mean_f_measure": own.mean_f_measure,
                "kappa": own.kappa,
            }
            for standing in self.graders
            for by, own in (("grader", standing.own), ("model, held out", standing.model))
            if own
        ]

    def summary(self) -> Summary:
        has_model = any(standing.model for standing in self.graders)
        columns = ["Grader", "Graded", "Compared", "F-measure", "Kappa"]
        rows = [
            [s.grader, str(s.graded), str(s.own.tiles if s.own else 0), *_cells(s.own)]
            + _cells(s.model) * has_model
            for s in self.graders
        ]
        if not self.shared:
            headline = "no tile has two grades yet"
        elif self.fleiss_kappa is None:
            headline = "every shared tile has one and the same grade"
        else:
            headline = f"Fleiss' kappa {self.fleiss_kappa:.2f} on {self.shared:,} shared tiles"
        facts = {"tiles": f"{self.tiles:,}", "ties, left out of training": f"{self.tied:,}"}
        return Summary(headline, facts, columns + ["Model's F", "Model's kappa"] * has_model, rows)


def agreement(votes: Sequence[Votes], held_out: Sequence[str] | None = None) -> Agreement:
    """`held_out` has a model's answer for each tile, from a fit that never saw that tile's image.

    Tied tiles must be among `votes`: they are where the graders differ most.
    """
    graded: dict[str, int] = {}
    own: dict[str, list[Pair]] = {}
    model: dict[str, list[Pair]] = {}
    duos: dict[tuple[str, str], list[Pair]] = {}
    for row, tile in enumerate(votes):
        for grader, grade in tile.items():
            graded[grader] = graded.get(grader, 0) + 1
            if others := consensus(given for by, given in tile.items() if by != grader):
                own.setdefault(grader, []).append((others, grade))
                if held_out is not None:
                    model.setdefault(grader, []).append((others, held_out[row]))
        for first, second in combinations(sorted(tile), 2):
            duos.setdefault((first, second), []).append((tile[first], tile[second]))
    return Agreement(
        tiles=sum(map(bool, votes)),
        shared=sum(len(tile) > 1 for tile in votes),
        tied=sum(consensus(tile.values()) is None for tile in votes if tile),
        fleiss_kappa=fleiss_kappa(tile.values() for tile in votes),
        graders=tuple(
            Standing(
                grader=name,
                graded=graded[name],
                own=Likeness.of(own.get(name, ())),
                model=Likeness.of(model.get(name, ())),
            )
            for name in sorted(graded, key=natural_order)
        ),
        pairs=tuple(
            Duo(graders=names, likeness=likeness)
            for names in sorted(duos)
            if (likeness := Likeness.of(duos[names]))
        ),
    )


def _cells(likeness: Likeness | None) -> list[str]:
    figures = (likeness.mean_f_measure, likeness.kappa) if likeness else (None, None)
    return ["–" if figure is None else f"{figure:.2f}" for figure in figures]
