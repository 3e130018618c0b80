"""What each column of a table is, by its heading. Only a feature may teach a model."""

import re
from enum import Enum, auto

from cellwarden.learning.classes import folded


class Role(Enum):
    FEATURE = auto()
    VIABILITY = auto()
    CLASS = auto()
    DOSE = auto()
    DAY = auto()
    GROUP = auto()
    IDENTITY = auto()
    """It tells one spheroid from another."""
    OTHER = auto()
    """It says where a spheroid was or what was done to it, or repeats its label."""


_ROLES = {
    Role.OTHER: r"encoded|probabilit|viability (low|high|interval)|\bdoubt|centroid|bbox|location",
    Role.VIABILITY: r"viab|surviv|^(percent )?(live|alive|living)( cells)?( percent| fraction)?$",
    Role.CLASS: r"\b(class(es)?|labels?|state|status|category|outcome|phenotype)\b",
    Role.DOSE: r"\b(dose|dosage|conc|concentration)|^[a-z ]+ [nmμ]g ml$",
    Role.DAY: r"^(days?|time|time ?point|hours?)( (h|d|days?|hours?))?$",
    Role.GROUP: r"^(experiment|exp|pool|group|batch|donor|patient|plate|lid|run)( ?(id|no|name))?$",
    Role.IDENTITY: r"^(sphero[a-z]*|organoid|object|sample|drop(let)?|image)"
    r"( ?(id|no|number|name))?$|^sphero[a-z]* ?index$|^(id|name|wells?|file ?(name)?|source)$",
}
_NO_FEATURE = re.compile(
    r"\b(id|no|index|unnamed|row|col|column|wells?|replicate|rep|position|date|experiment|pool|"
    r"plate|batch|drugs?|treat[a-z]*|compound|solution|control|vehicle|response|score|target|"
    r"alive|live|dead|death|affected|unaffected|toxicity|cytotoxicity|inhibition|atp|annexin)\b"
    r"|^[xy]( |$)|^cent(er|re) [xy]"
)
_MOLAR = re.compile(r"(?<![a-zA-Z])[nuµμm]M\b")
_SERIES = re.compile(r"(?P<name>.+?)[ _]*\(?day[ _]?(?P<day>\d+(?:\.\d+)?)\)?", re.IGNORECASE)


def plain(heading: str) -> str:
    """Equal for headings that differ only in letter case or punctuation."""
    return " ".join(re.sub(r"[\W_]+", " ", folded(heading)).split())


def role(heading: str) -> Role:
    words = plain(re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", heading))
    named = (own for own, pattern in _ROLES.items() if re.search(pattern, words))
    if found := next(named, None):
        return found
    if not words or _NO_FEATURE.search(words):
        return Role.OTHER
    is_a_size = re.search(r"area|diameter|perimeter|radius|volume|length|width|axis", words)
    return Role.DOSE if _MOLAR.search(heading) and not is_a_size else Role.FEATURE


def on_day(heading: str, day: float) -> str:
    return f"{heading}_day{day:g}"


def series(heading: str) -> tuple[str, float] | None:
    """The feature and the day of a heading such as Area_day2."""
    match = _SERIES.fullmatch(heading)
    return (plain(match["name"]), float(match["day"])) if match else None
