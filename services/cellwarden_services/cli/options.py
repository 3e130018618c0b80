"""Command-line options that several commands share, or that come from an assay's declaration."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic import ValidationError

from cellwarden.assay import Strict

Paths = Annotated[
    list[Path],
    typer.Argument(help="Measurement files, or folders to search.", readable=False),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]
Out = Annotated[
    Path | None,
    typer.Option(file_okay=False, help="Also write figures, arrays, CSV and a report here."),
]


def jobs_option(*, shown: bool = True) -> Any:
    return typer.Option(min=1, help="Processes to use; one a core if left out.", hidden=not shown)


Jobs = Annotated[int | None, jobs_option()]
AllowSimulated = Annotated[
    bool, typer.Option("--allow-simulated", help="Use a model of simulated samples on real ones.")
]
Command = Callable[..., None]


def with_options(model: type[Strict], parameter: str = "options") -> Callable[[Command], Command]:
    """Replace a command's parameter with one option for each field of `model`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def wrapper(**arguments: Any) -> None:
            given = {name: arguments.pop(name) for name in model.model_fields}
            try:
                options = model(**given)
            except ValidationError as error:
                problem = error.errors()[0]
                flag = f"--{problem['loc'][0]}".replace("_", "-") if problem["loc"] else None
                cause = problem["msg"].removeprefix("Value error, ")
                raise typer.BadParameter(cause, param_hint=flag) from None
            command(**{parameter: options}, **arguments)

        own = inspect.signature(command).parameters
        parameters = [p for name, p in own.items() if name != parameter] + [
            inspect.Parameter(
                name,
                inspect.Parameter.KEYWORD_ONLY,
                default=inspect.Parameter.empty if field.is_required() else field.default,
                annotation=Annotated[field.annotation, typer.Option(help=field.description)],
            )
            for name, field in model.model_fields.items()
        ]
        wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        wrapper.__annotations__ = {p.name: p.annotation for p in parameters}
        return wrapper

    return decorate
