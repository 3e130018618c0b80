"""Designs, plans and lids' records as JSON files."""

from pathlib import Path

from pydantic import ValidationError

from cellwarden.assay import Strict
from cellwarden.errors import InputError


def read_json[Model: Strict](path: Path, model: type[Model], what: str) -> Model:
    from cellwarden.tables import read_text

    try:
        return model.model_validate_json(read_text(path))
    except ValidationError as error:
        if any(problem["loc"][-1:] == ("format_version",) for problem in error.errors()):
            raise InputError(f"{path.name} is of a newer format; upgrade Cellwarden") from error
        raise InputError(f"{path.name} is not {what}: {first_problem(error)}") from error


def first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    cause = problem["msg"].removeprefix("Value error, ")
    cause = cause[:1].lower() + cause[1:]
    place = ".".join(map(str, problem["loc"]))
    return f"{place}: {cause}" if place else cause


def write_json(path: Path, model: Strict) -> Path:
    """A folder's watcher never sees half of the file."""
    unfinished = path.with_name(f".{path.name}.part")
    unfinished.write_text(model.model_dump_json(indent=1) + "\n", encoding="utf-8")
    return unfinished.replace(path)
