"""Counting's side of training: from masks or dots to a fine-tuned model."""

import importlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cellwarden import __version__, images
from cellwarden.assay import Analysis, Refusal, Source, Summary
from cellwarden.counting import fields, marks, paper
from cellwarden.counting.card import CountingCard, CountScore, Trial, Tuning
from cellwarden.counting.declaration import ASSAY, PROTOCOL
from cellwarden.counting.matching import count_error
from cellwarden.counting.training.marked import Marked
from cellwarden.errors import InputError
from cellwarden.images.options import ImageOptions
from cellwarden.learning.card import NETWORK, Member
from cellwarden.learning.contract import Progress
from cellwarden.learning.from_marks import Field, FromMarks, Point
from cellwarden.learning.model import Model, digests
from cellwarden.learning.side import Analyse

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SPOTS = {"demo": 9, "study": 120}


class CountingLearning(FromMarks[Marked]):
    cohorts = tuple(_SPOTS)

    def check_installed(self) -> None:
        importlib.import_module("cellwarden.counting.training.tuning")

    def read(
        self, folder: Path, options: ImageOptions, analyse: Analyse
    ) -> Iterator[Marked | Refusal]:
        for found in marks.find_marked(folder):
            yield found if isinstance(found, Refusal) else _read(found, options)

    def fields(self, analysis: Analysis[Any]) -> Sequence[Field]:
        return fields.fields(analysis)

    def corrected(
        self,
        source: Source,
        options: Any,
        analysis: Analysis[Any],
        dots: Mapping[str, Sequence[Point]],
        *,
        name: str,
        group: str | None,
    ) -> Sequence[Marked]:
        raw = fields.field_pixels(source, options, analysis, list(dots))
        simulated = analysis.result.simulated
        # A view would keep the whole scan in memory.
        return [
            Marked(f"{name}, {field}", group, pixels.copy(), np.reshape(own, (-1, 2)), simulated)
            for (field, own), pixels in zip(dots.items(), raw, strict=True)
        ]

    def train(
        self, examples: Sequence[Marked], settings: Tuning, progress: Progress, logs: Path
    ) -> Model:
        from cellwarden.counting.training.tuning import STEPS, fine_tune

        steps = settings.steps or STEPS
        tuned = fine_tune(examples, seed=settings.seed, steps=steps, progress=progress, logs=logs)
        trials = tuple(
            Trial(name=held.name, marked=held.truth, shipped=held.before, tuned=held.after)
            for held in tuned.held_out
        )
        marked = [trial.marked for trial in trials]
        score = CountScore(
            count_error=count_error([t.tuned for t in trials], marked),
            shipped_count_error=count_error([t.shipped for t in trials], marked),
            held_out=trials,
            validation=tuned.validation,
            independently_validated=tuned.independently_validated,
        )
        onnx = {NETWORK: tuned.onnx}
        card = CountingCard(
            code_version=__version__,
            assay=ASSAY.name,
            protocol=PROTOCOL,
            simulated=all(example.simulated for example in examples),
            settings=Tuning(steps=steps, seed=settings.seed),
            score=score,
            marked_cells=sum(len(example.marks) for example in examples),
            warnings=tuned.warnings,
            samples=tuple(
                Member(name=e.name, label=f"{len(e.marks):,} cells", group=e.group)
                for e in examples
            ),
            sha256=digests(onnx),
        )
        return Model(card, onnx)

    def figures(self, card: CountingCard) -> dict[str, Figure]:
        return {"held-out": _draw(card)}

    def write_cohort(self, name: str, folder: Path, settings: Any) -> Iterator[tuple[Path, Path]]:
        from cellwarden.counting.simulated import write_marked

        return write_marked(folder, settings, _SPOTS[name])

    def study(
        self, examples: Sequence[Marked], out: Path, settings: Any, progress: Progress
    ) -> Summary:
        return paper.run_study(examples, out, settings, progress)


def _read(found: marks.MarkedFile, options: ImageOptions) -> Marked | Refusal:
    try:
        picture = images.read_image(found.image, options)
        own = marks.read_marks(found, picture)
    except InputError as error:
        return Refusal(str(found.image), str(error))
    return Marked(found.name, found.group, picture.pixels, own, picture.simulated)


def _draw(card: CountingCard) -> Figure:
    from matplotlib.figure import Figure

    trials = card.score.held_out
    marked, shipped, tuned = np.array([(t.marked, t.shipped, t.tuned) for t in trials]).T
    figure = Figure((5, 5), layout="constrained")
    axes = figure.subplots()
    axes.axline((0, 0), slope=1, color="#9ca3af", linewidth=1)
    axes.plot(marked, shipped, "o", color="#d55e00", fillstyle="none", label="The shipped model")
    axes.plot(marked, tuned, "o", color="#0072b2", markersize=4, label="This model")
    limits = (0, 1.08 * max(marked.max(), shipped.max(), tuned.max(), 1))
    axes.set(xlabel="Cells marked", ylabel="Cells counted", xlim=limits, ylim=limits)
    axes.set_title("Simulated images" if card.simulated else "")
    axes.legend(loc="upper left")
    return figure


LEARNING = CountingLearning()
