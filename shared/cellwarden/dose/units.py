"""Units of concentration, as people type them."""

import re

from cellwarden.errors import InputError

_PREFIXES = {"": 1.0, "m": 1e-3, "µ": 1e-6, "n": 1e-9, "p": 1e-12, "f": 1e-15}
_MICRO = str.maketrans("uμ", "µµ")
_MOLAR = re.compile(r"([mµnpf]?)(?:m|mol/l)")
_MASS = re.compile(r"([mµnpf]?)g/([mµ]?)l")
_AMOUNT = re.compile(r"([-+]?[\d.,]+(?:[eE][-+]?\d+)?) *([^\W\d].*)")


def _parsed(unit: str) -> tuple[str, str, float] | None:
    """Its usual spelling, what it measures, and its size in mol/l or g/l."""
    plain = "".join(unit.split()).lower().translate(_MICRO)
    if molar := _MOLAR.fullmatch(plain):
        return f"{molar[1]}M", "mol/l", _PREFIXES[molar[1]]
    if mass := _MASS.fullmatch(plain):
        return plain, "g/l", _PREFIXES[mass[1]] / _PREFIXES[mass[2]]
    return None


def is_unit(text: str) -> bool:
    return _parsed(text) is not None


def spelled(unit: str) -> str:
    """µM for uM or umol/L. A unit that is not known stays as it is."""
    return known[0] if (known := _parsed(unit)) else unit.strip()


def convert(value: float, unit: str, to: str) -> float:
    if spelled(unit).casefold() == spelled(to).casefold():
        return value
    given, wanted = _parsed(unit), _parsed(to)
    if not given or not wanted or given[1] != wanted[1]:
        raise InputError(f"{unit} cannot be converted to {to}; give both in one kind of unit")
    return tidy(value * given[2] / wanted[2])


def tidy(value: float) -> float:
    """Without the last digits, in which equal doses differ after arithmetic."""
    return float(f"{value:.12g}")


def figure(value: float, digits: int = 3) -> str:
    """Rounded for people to read, with no exponent unless it is far from 1."""
    rounded = float(f"{value:.{digits}g}")
    return f"{rounded:.0f}" if 10**digits <= abs(rounded) < 1e9 else f"{rounded + 0:.{digits}g}"


def amount(value: float, unit: str, digits: int = 3) -> str:
    return f"{figure(value, digits)} {unit}".strip()


def split_amount(text: str) -> tuple[str, str]:
    """`0,5 uM` is the numeral 0,5 and the unit µM. Other text comes back whole, with no unit."""
    found = _AMOUNT.fullmatch(text.strip())
    return (found[1], spelled(found[2])) if found and is_unit(found[2]) else (text, "")
