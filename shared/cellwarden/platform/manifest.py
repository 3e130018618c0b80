"""The list of a measurement's raw files, from which any machine can rebuild it."""

from pathlib import Path, PurePosixPath
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from cellwarden.assay import Source, Strict

Digest = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$", description="A SHA-256, in hexadecimal.")]
Text = Annotated[str, Field(min_length=1, max_length=1000, pattern=r"^[^\x00]*$")]
"""Any text that PostgreSQL can store."""


def _stays_inside(name: str) -> str:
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


class Manifest(Strict):
    """A `Source` without a disk: its names are relative to the folder that holds `path`."""

    format_version: Literal[1] = 1
    path: RelativeName
    files: tuple[RawFile, ...] = Field(min_length=1)
    part: Text | None = None

    @model_validator(mode="after")
    def _is_a_tree(self) -> Self:
        names = {file.name for file in self.files}
        folders = {str(folder) for name in names for folder in PurePosixPath(name).parents}
        if len(names) < len(self.files) or names & folders:
            raise ValueError("each file needs a name of its own")
        if self.path not in names | folders:
            raise ValueError("the path must be one of the files, or a folder that holds some")
        return self

    def source(self, folder: Path) -> Source:
        """Where the measurement lies once its files are written under `folder`."""
        files = tuple(folder / file.name for file in self.files)
        return Source(folder / self.path, files, self.part)
