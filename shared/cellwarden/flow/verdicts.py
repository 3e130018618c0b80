"""A label for each particle, for `cellwarden classify`."""

from collections.abc import Iterator, Sequence

from cellwarden.assay import Refusal, Source
from cellwarden.errors import InputError
from cellwarden.flow import cautions, readers, sizes
from cellwarden.flow.analysis import card_of, fingerprinter
from cellwarden.flow.options import Options
from cellwarden.flow.streaming import stream
from cellwarden.learning.card import SIMULATED
from cellwarden.learning.model import Model
from cellwarden.learning.verdict import UNKNOWN, Verdict

_FILTERED = "A particle that the size filter takes for debris or an aggregate is unknown."


def label_images(
    sources: Sequence[Source], options: Options, model: Model, *, allow_simulated: bool
) -> Iterator[tuple[str, Verdict] | Refusal]:
    card, network = card_of(model), fingerprinter(model)
    if network is None:
        raise InputError("the model is only a monitor, which `cellwarden flow --model` takes")

    def of_run(source: Source) -> Iterator[tuple[str, Verdict]]:
        run = readers.open_run(source, options)
        card.check_scale(run.um_per_px)
        card.check_origin(simulated=run.simulated, allow_simulated=allow_simulated)
        cells_um = sizes.cell_range(options, card, run.um_per_px)
        warnings = (*cautions.of_model(card, run.um_per_px), *[SIMULATED] * card.simulated)
        for batch, _, placed in stream(run, None, network):
            assert placed
            kinds = sizes.kinds(batch.diameters_um, cells_um)
            rows = zip(batch.names, kinds, placed.classes, placed.probabilities, strict=True)
            for name, kind, index, chances in rows:
                verdict = Verdict(
                    label=card.classes[index] if index >= 0 and kind == sizes.CELL else UNKNOWN,
                    probabilities=dict(zip(card.classes, chances.tolist(), strict=True)),
                    simulated=run.simulated,
                    simulated_model=card.simulated,
                    warnings=warnings if kind == sizes.CELL else (_FILTERED, *warnings),
                )
                yield _address(source, name), verdict

    for source in sources:
        try:
            yield from of_run(source)
        except InputError as error:
            yield Refusal(str(source), str(error))


def _address(source: Source, name: str) -> str:
    """The image's own file, if it has one."""
    if name == source.path.name:
        return str(source.path)
    return str(source.path / name) if (source.path / name).is_file() else f"{source}#{name}"
