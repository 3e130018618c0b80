"""`cellwarden submit`: upload measurements, and perhaps wait for their results."""

import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from cellwarden.assay import Assay, Refusal, Source, Strict
from cellwarden.errors import InputError
from cellwarden.platform.client import Client
from cellwarden.platform.rest import Measurement
from cellwarden_services.cli.printer import Printer, progress


def submit(
    client: Client,
    assay: Assay[Any, Any],
    paths: Sequence[Path],
    options: Strict,
    *,
    name: str | None = None,
    wait: bool = False,
    as_json: bool = False,
    label: Callable[[Source], str] = str,
) -> None:
    """Print a line for each measurement under `paths`, in order, under the name `label` gives."""
    printer = Printer(assay, as_json=as_json)

    def upload() -> Iterator[tuple[str, Measurement]]:
        found = [item for path in paths for item in assay.find(path)]
        for item in progress(found, len(found), "Uploading"):
            if isinstance(item, Refusal):
                printer.refusal(item)
                continue
            try:
                yield label(item), client.submit(assay.name, item, options, name)
            except InputError as error:
                printer.refusal(Refusal(label(item), str(error)))

    if wait:
        # Everything is uploaded first, so that no worker idles and Ctrl-C later loses nothing.
        accepted = list(upload())
        for source, pending in progress(accepted, len(accepted), "Waiting"):
            measurement = client.wait(pending)
            if measurement.failure:
                printer.refusal(Refusal(source, measurement.failure.cause))
            else:
                result = assay.result.model_validate(measurement.results[-1].values)
                printer.result(source, result, id=measurement.id)
    else:
        for source, measurement in upload():
            line = json.dumps({"source": source, "id": measurement.id})
            print(line if as_json else f"Accepted {source!r} as {measurement.id}", flush=True)
    printer.finish()
