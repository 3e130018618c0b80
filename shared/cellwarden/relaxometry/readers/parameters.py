"""Parameter files of `key = value` lines, as Magritek's Prospa and UPEN write them."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

from cellwarden.errors import InputError
from cellwarden.tables import read_text

_LONGEST_BYTES = 2**20
_LINE = re.compile(r"^[ \t]*(\w[\w .]*?)[ \t]*=(.*)$", re.M)


@dataclass(frozen=True)
class Parameters:
    """Settings by key, in any case. Instruments name them differently, so several may be tried."""

    file_name: str
    values: dict[str, str]

    @classmethod
    def read(cls, path: Path) -> Parameters:
        return cls.parse(read_text(path, _LONGEST_BYTES), path.name)

    @classmethod
    def parse(cls, text: str, file_name: str) -> Parameters:
        """The first value of each key."""
        pairs = reversed(_LINE.findall(text))
        return cls(file_name, {key.casefold(): value.strip(' \t"') for key, value in pairs})

    def text(self, *keys: str) -> str:
        """The value of the first key that has one, or nothing."""
        return next(filter(None, (self.values.get(key.casefold()) for key in keys)), "")

    def number(self, *keys: str) -> float:
        """A value that the measurement cannot do without."""
        if not (text := self.text(*keys)):
            raise InputError(f"{self.file_name} lacks {keys[0]}, so it may be cut short")
        try:
            # Prospa marks double precision with a final d.
            value = float(text.removesuffix("d").replace(",", "."))
        except ValueError:
            value = math.nan
        if not 0 <= value < 1e12:
            raise InputError(f"{self.file_name} gives {keys[0]} the impossible value {text[:40]}")
        return value
