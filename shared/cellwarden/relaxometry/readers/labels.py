"""What the header of a column says about it."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property

from cellwarden.relaxometry.options import Experiment
from cellwarden.relaxometry.readers.units import SECONDS_IN

_TIME = {"time", "times", "t", "tau", "delay", "delays", "zeit", "temps", "tiempo", "tempo", "τ"}
_RECOVERY_TIME = {"ti", "tis", "tir", "tau1", "inversiontime", "recoverytime"}
_ECHO_TIME = {"te", "tau2", "techo", "echotime", "echotimes"}
_RECOVERY = _RECOVERY_TIME | {"inversion", "recovery", "saturation", "ir", "inv"}
_DECAY = _ECHO_TIME | {"echo", "echoes", "cpmg"}
_REAL = {"real", "re", "realteil"}
_IMAGINARY = {"imaginary", "imag", "im", "img", "imaginärteil"}
_MAGNITUDE = {"magnitude", "mag", "magn", "abs", "absolute", "modulus", "amplitude"}
_AUXILIARY = {"sd", "std", "stdev", "sem", "err", "error", "sigma", "uncertainty", "noise", "snr"}
_AUXILIARY |= {"fit", "fitted", "residual", "residuals", "phase", "temp", "temperature"}
_GROUPING = {"sample", "name", "id", "curve", "repeat", "replicate", "rep", "run", "well", "liquid"}
_CAMEL_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z])")
_FUNCTION_OF_TIME = re.compile(r"(?:[SMAIy]\w?|[Ss]ignal) ?\((?:t|TI|TE|tau)\).*")
_TOKEN = re.compile(r"[^\W\d_]+\d*|\d+")
_TIME_VALUE = re.compile(r"(?:tau[12])?\D*?(\d+(?:[.,]\d+)?(?:e[-+]?\d+)?)[ _(\[]*(\w*)\W?", re.I)


@dataclass(frozen=True)
class Label:
    """A header, and its words whatever their case and the signs between them."""

    text: str

    @cached_property
    def words(self) -> list[str]:
        spaced = _CAMEL_HUMP.sub(" ", unicodedata.normalize("NFKC", self.text))
        return _TOKEN.findall(spaced.casefold())

    def _has(self, words: set[str]) -> bool:
        return not words.isdisjoint(self.words)

    @property
    def unit_s(self) -> float | None:
        """The seconds in the time unit that it names, unless a factor stands before that."""
        found = [
            SECONDS_IN[word]
            for before, word in zip(("", *self.words), self.words, strict=False)
            if word in SECONDS_IN and not before.lstrip("x").isdigit()
        ]
        return found[-1] if found else None

    @property
    def is_time(self) -> bool:
        if _FUNCTION_OF_TIME.fullmatch(self.text):
            return False
        named = self._has(_TIME | _RECOVERY_TIME | _ECHO_TIME)
        return named or (self.unit_s is not None and self.text.casefold() != "s")

    @property
    def experiment(self) -> Experiment | None:
        """The experiment that a column of times belongs to, if its name tells."""
        recovery, decay = self._has(_RECOVERY), self._has(_DECAY)
        return None if recovery == decay else "ir" if recovery else "cpmg"

    @property
    def is_real(self) -> bool:
        return self._has(_REAL)

    @property
    def is_imaginary(self) -> bool:
        return self._has(_IMAGINARY)

    @property
    def is_magnitude(self) -> bool:
        return self._has(_MAGNITUDE)

    @property
    def is_auxiliary(self) -> bool:
        """Whether it is about the signal, as an error or a fit is. `noise_2` is a sample's name."""
        return self._has(_AUXILIARY) and not any(word[-1].isdigit() for word in self.words)

    @property
    def is_grouping(self) -> bool:
        """Whether it says which curve a row belongs to."""
        return self._has(_GROUPING) and set(self.words) <= _GROUPING | {"no", "number"}

    @property
    def is_unit(self) -> bool:
        """Whether it could stand in a row of units under the names."""
        return self.text.casefold() in SECONDS_IN or self.text[:1] in ("(", "[")

    @property
    def name(self) -> str:
        """A curve's name, without the word for its real part."""
        return re.sub(r"(?i)(?<![a-z])(real|re)(?![a-z])", "", self.text).strip(" _-.")

    def as_time(self) -> tuple[float, Label] | None:
        """For a header that is itself a time, as `TI = 10 ms` is: the value and the rest."""
        if not (match := _TIME_VALUE.fullmatch(self.text)):
            return None
        rest = Label(f"{self.text[: match.start(1)]} {match[2]}".strip(" _"))
        is_time = not rest.text or (rest.is_time and rest.experiment) or rest.is_unit
        return (float(match[1].replace(",", ".")), rest) if is_time else None

    def axes(self) -> list[Label]:
        """The times that a matrix's corner names, as in `TI (ms) \\ echo time (s)`."""
        pieces: list[str] = []
        for piece in re.split(r"[\\/|,;↓→×]|\b(?:vs|by|x)\b", self.text):
            if pieces and Label(piece.strip()).is_unit:
                pieces[-1] += f" {piece}"
            else:
                pieces.append(piece)
        return [label for label in map(Label, pieces) if label.is_time or label.experiment]


def unit_in_title(title: str) -> float | None:
    """The seconds in the unit that a line such as `times in ms` declares."""
    pattern = r"\btimes?[ _]*(?:units?|(?:are )?in)\W+(\w+)"
    match = re.search(pattern, title.casefold())
    return SECONDS_IN.get(match[1]) if match else None
