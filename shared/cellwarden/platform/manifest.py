"""The list of a measurement's raw files, from which any machine can rebuild it."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path, PurePosixPath
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, ValidationError, model_validator

from cellwarden.assay import Source, Strict
from cellwarden.errors import InputError

Digest = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$", description="A SHA-256, in hexadecimal.")]
Text = Annotated[str, Field(min_length=1, max_length=1000, pattern=r"^[^\x00]*$")]
"""Any text that PostgreSQL can store."""
NOTICE = "not sent.txt"
"""What a gateway submits in place of a measurement that it cannot send. Its first line says why."""
_DEEPEST, _LONGEST_BYTES = 50, 2000


def _stays_inside(name: str) -> str:
    if name.count("/") > _DEEPEST or len(name.encode()) > _LONGEST_BYTES:
        raise ValueError(f"may have at most {_DEEPEST} folders and {_LONGEST_BYTES} bytes")
    for step in name.split("/"):
        if step in ("", ".", "..") or len(step.encode()) > 255:
            raise ValueError("must be a relative path that stays inside the measurement's folder")
    return name


RelativeName = Annotated[Text, AfterValidator(_stays_inside)]


class RawFile(Strict):
    """One file, kept as it came."""

    name: RelativeName
    sha256: Digest
    size_bytes: int = Field(ge=0)


def entries(files: Sequence[RawFile]) -> set[str]:
    """The names of some files and their folders, if those can all lie on one disk."""
    names = {file.name for file in files}
    folders = {str(folder) for name in names for folder in PurePosixPath(name).parents}
    if len(names) < len(files) or names & folders:
        raise InputError("each file needs a name of its own")
    return names | folders


def as_text(name: str) -> str:
    """A file name may hold bytes that are not UTF-8, which JSON cannot carry."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")


class Manifest(Strict):
    """A `Source` without a disk: its names are relative to the folder that holds `path`."""

    format_version: Literal[1] = 1
    path: RelativeName
    files: tuple[RawFile, ...] = Field(min_length=1)
    part: Text | None = None

    @model_validator(mode="after")
    def _is_a_tree(self) -> Self:
        if self.path not in entries(self.files):
            raise ValueError("the path must be one of the files, or a folder that holds some")
        return self

    @classmethod
    def of(cls, source: Source, store: Callable[[Path], tuple[str, int]]) -> Self:
        """`store` gives a file's digest and size."""
        # `abspath` removes ".." without following links, which keeps the names that readers see.
        path, *files = (Path(os.path.abspath(p)) for p in (source.path, *source.files))  # noqa: PTH100
        root = os.path.commonpath([p.parent for p in (path, *files)])

        def relative(inside: Path) -> str:
            return as_text(inside.relative_to(root).as_posix())

        try:
            raw = tuple(
                RawFile(name=relative(file), sha256=digest, size_bytes=size)
                for file, (digest, size) in zip(files, map(store, files), strict=True)
            )
            return cls(path=relative(path), files=raw, part=source.part)
        except ValidationError as error:
            raise InputError(f"its names cannot be stored ({error.errors()[0]['msg']})") from error

    def source(self, folder: Path) -> Source:
        """Where the measurement lies once its files are written under `folder`."""
        files = tuple(folder / file.name for file in self.files)
        return Source(folder / self.path, files, self.part)
