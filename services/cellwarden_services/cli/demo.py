"""`up --demo`: simulated samples of every assay go the whole way through the services."""

import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from cellwarden import learning
from cellwarden.assay import Assay, Refusal, Source, assays
from cellwarden.errors import InputError
from cellwarden.platform import rest
from cellwarden.platform.client import Client
from cellwarden_services.cli import listings, on_registry
from cellwarden_services.cli.demo_screen import demonstrate_screen
from cellwarden_services.cli.local.home import Config, Home
from cellwarden_services.cli.printer import Printer
from cellwarden_services.cli.submit import answer_of, fields_of, show_outcome

PROJECT = "demo"
_INSTRUMENT = "simulator"
_NEW_IN_A_CLASS = 2


def run_demo(home: Home, config: Config, names: Sequence[str]) -> None:
    with Client(config.url("api"), config.owner_token, PROJECT) as client:
        for name in names:
            with TemporaryDirectory(dir=home.scratch) as folder:
                demonstrate(client, assays()[name], Path(folder))
            if name == rest.SCREEN_ASSAY:
                demonstrate_screen(client)


def demonstrate(client: Client, assay: Assay[Any, Any], folder: Path) -> None:
    (_analyse if assay.training.shipped else _train)(client, assay, folder)


def _analyse(client: Client, assay: Assay[Any, Any], folder: Path) -> None:
    options, series = assay.options.model_validate(assay.demonstration.options), set()
    for index, simulation in enumerate(assay.demonstration.samples):
        path, _ = assay.simulate(folder, index, assay.simulation.model_validate(simulation))
        planted = "; ".join(f"{name} {value}" for name, value in simulation.items())
        print(f"\nA simulated {assay.name} sample ({planted}), through the broker:\n", flush=True)
        (source,) = assay.find(path, options)
        assert isinstance(source, Source)
        done = client.wait(client.submit(assay.name, source, options, instrument=_INSTRUMENT))
        show_outcome(Source(Path(source.name), ()), done, Printer(), as_json=False)
        sys.stdout.flush()
        if done.result:
            series.add(assay.series(assay.result.model_validate(done.result.values)))
    for name in filter(None, series):
        _show_series(client, name)


def _show_series(client: Client, name: str) -> None:
    made = next(one for one in client.experiments() if (one.kind, one.name) == ("series", name))
    if (found := client.experiment(made.id).result) and found.summary:
        print("\nThe facility has gathered them in an experiment:\n")
        Printer().summary(f"{name}: {found.summary.headline}", found.summary, found.warnings)
        sys.stdout.flush()


def _submit(
    client: Client, assay: Assay[Any, Any], source: Source, name: str, **fields: str
) -> rest.Measurement:
    details = rest.Details(**fields)
    return client.submit(assay.name, source, assay.options(), name, details, _INSTRUMENT)


def _train(client: Client, assay: Assay[Any, Any], folder: Path) -> None:
    known = _cohort(assay, folder / "known", seed=0)
    labels = tuple(dict.fromkeys(item.label for item in known))
    print(f"\n{len(known)} labelled, simulated {assay.name} samples, through the broker:\n")
    sys.stdout.flush()
    # A second copy of a sample, from an earlier demo in this home, would flatter the score.
    there = {row.sample.name for row in client.measurements(rest.Filter(assay=assay.name))}
    for pending in [
        _submit(client, assay, item.source, item.source.name, **fields_of(item, "flask"))
        for item in known
        if item.source.name not in there
    ]:
        client.wait(pending)
    try:
        settings = dict(assay.demonstration.settings)
        request = rest.TrainingRequest(
            assay=assay.name, group_by="flask", labels=labels, settings=settings
        )
        model = client.promote(on_registry.follow(client, client.train(request)).version)
    except InputError as error:
        print(f"No model was trained: {error}.\n", file=sys.stderr)
    else:
        on_registry.show_model(model, as_json=False)
    if assay.demonstration.samples:
        _analyse(client, assay, folder)
    else:
        _classify(client, assay, folder, labels)


def _classify(client: Client, assay: Assay[Any, Any], folder: Path, labels: Sequence[str]) -> None:
    others = _cohort(assay, folder / "new", seed=1)
    new = [i for label in labels for i in [o for o in others if o.label == label][:_NEW_IN_A_CLASS]]
    accepted = [_submit(client, assay, i.source, f"new sample {n}") for n, i in enumerate(new, 1)]
    truths = {measurement.id: item.label for measurement, item in zip(accepted, new, strict=True)}

    def cells(done: rest.Measurement) -> list[object]:
        if done.result is None:
            return [done.sample.name, truths[done.id], done.failure and done.failure.cause, ""]
        measured = assay.summarise(assay.result.model_validate(done.result.values)).headline
        return [done.sample.name, truths[done.id], answer_of(assay.name, done.result), measured]

    title, columns = "New samples, sent with no label", ["Sample", "Truth", "Verdict", "Measured"]
    listings.show(title, map(client.wait, accepted), columns, cells, as_json=False)
    sys.stdout.flush()


def _cohort(assay: Assay[Any, Any], folder: Path, seed: int) -> list[learning.Labelled]:
    folder.mkdir()
    side = assay.learning()
    settings = assay.simulation.model_validate({"seed": seed})
    list(side.write_cohort(side.cohorts[0], folder, settings))
    return [
        i
        for i in learning.find_labelled(assay, folder, assay.options())
        if not isinstance(i, Refusal)
    ]
