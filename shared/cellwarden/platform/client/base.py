"""What every part of the client needs: its project, and a way to call the API."""

import uuid
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, TypeAdapter

from cellwarden.errors import InputError
from cellwarden.platform import rest
from cellwarden.platform.connection import Connection
from cellwarden.platform.errors import SetupError
from cellwarden.platform.manifest import as_text


class InProject:
    def __init__(
        self,
        url: str,
        token: str,
        project: str | None = None,
        *,
        create: bool = True,
        patience_s: float = 60,
        on_outage: Callable[[str], None] = lambda _: None,
    ) -> None:
        """With `create`, an owner's token makes the project if it is new."""
        self._api = Connection(url, token, patience_s, on_outage)
        self._uploaded: set[str] = set()
        try:
            self.project = self._open(project and as_text(project), create=create)
        except InputError as error:
            raise SetupError(f"No project at {url}: {error}.") from error
        self._base = f"/projects/{self.project.id}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._api.close()

    def file(self, sha256: str) -> bytes:
        return self._api.request("GET", f"{self._base}/files/{sha256}")

    def _open(self, name: str | None, *, create: bool) -> rest.Project:
        owner = rest.Identity.model_validate_json(self._api.request("GET", "/me")).owner
        name = name or ("default" if owner else None)
        listed = self._api.request("GET", "/projects")
        for project in TypeAdapter(list[rest.Project]).validate_json(listed):
            if name in (None, project.name):
                return project
        if not (owner and create):
            raise InputError(f"there is none called {name!r} that this token opens")
        made = self._api.request("POST", "/projects", json={"name": name})
        return rest.Project.model_validate_json(made)

    def _call[A: BaseModel](
        self, answer: type[A], method: str, path: str, retry_key: str = "", **arguments: Any
    ) -> A:
        # Every try carries the same key, so one whose answer was lost does not act twice.
        key = {"Idempotency-Key": retry_key or uuid.uuid4().hex}
        body = self._api.request(method, self._base + path, headers=key, **arguments)
        return answer.model_validate_json(body)

    def _pages[A: BaseModel](
        self, kind: type[rest.Page[A]], path: str, query: dict[str, Any]
    ) -> Iterator[A]:
        while True:
            page = self._call(kind, "GET", path, params=query)
            yield from page.items
            if page.next is None:
                return
            query = query | {"before": page.next}

    def _download(self, route: str, path: Path, query: dict[str, Any]) -> None:
        """Write a table, in the format that the file's name asks for."""
        if (suffix := path.suffix.lower()) not in (".csv", ".xlsx"):
            raise InputError("the file's name must end in .csv or .xlsx")
        self._save(f"/exports/{route}{suffix}", path, query)

    def _save(self, route: str, path: Path, query: dict[str, Any]) -> None:
        draft = path.with_name(f".{uuid.uuid4().hex}")
        try:
            with draft.open("wb") as file:
                self._api.request("GET", self._base + route, file, params=query)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    def _for_each(
        self, ids: Sequence[str], method: str, path: str, body: dict[str, Any]
    ) -> list[str]:
        changed: list[str] = []
        for start in range(0, len(ids), rest.MAX_SELECTED):
            some = {"ids": ids[start : start + rest.MAX_SELECTED]}
            changed += self._call(rest.Changed, method, path, json=body | some).ids
        return changed
