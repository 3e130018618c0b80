"""What a column's heading, or a word in a cell, says of its meaning."""

import re

from cellwarden.dose.units import is_unit, spelled

_BRACKETS = re.compile(r"[(\[]([^)\]]*)[)\]]")
_WORD = re.compile(r"[^\W\d_]+|\d+")
_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z])")
_TRAILING_UNIT = re.compile(r"(.*?)(?:[\s_,/]+in)?[\s_,/]+(\w?M|\w[mM]|\w+[/_]\w?[lL])")


def _set(names: str) -> frozenset[str]:
    return frozenset(names.split())


DOSE = _set("dose doses dosage conc concn concentration concentrations dosis konzentration")
INHIBITION = _set("inhibition inhib death dead kill cytotoxicity mortality")
VIABILITY = _set("viability viable survival surviving alive live")
RESPONSE = _set("response responses effect signal activity readout") | INHIBITION | VIABILITY
DRUG = _set("drug drugs compound agent treatment inhibitor substance chemical cpd")
LOGARITHM = _set("log logdose ln lg")
UNIT = _set("unit units")
TIME = _set("day days time timepoint hour hours")
GROUP = _set("block curve group condition cell cells line experiment exp sample donor patient")
PLATE = _set("plate lid")
ROLE = _set("role type control controls content")
IDENTITY = _set("id index name well wells spheroid drop")
REPLICATE = _set("rep reps replicate replicates repeat run trial r y")
ASIDE = _set(
    "sd se sem std stdev stddev error err cv ci n count row col column no number note notes "
    "comment comments remark remarks operator date unnamed"
)
DERIVED = _set("mean average avg median")
NEGATIVE = _set("vehicle veh control ctrl untreated dmso negative neg none solvent mock nt")
POSITIVE = _set("positive pos")
NO_VALUE = _set("na n/a n.a. nan null none nd n.d. - -- – — . ? x #n/a missing excluded #div/0!")
FOOTER = _set("total sum mean average median count sd")


def split_unit(heading: str) -> tuple[str, str]:
    """`Etoposide (uM)` is Etoposide, in µM."""
    heading = heading.replace("（", "(").replace("）", ")")
    brackets = list(_BRACKETS.finditer(heading))
    for bracket in sorted(brackets, key=lambda found: not is_unit(found[1])):
        name = (heading[: bracket.start()] + heading[bracket.end() :]).strip()
        if is_unit(bracket[1]) or words(name) & DOSE:
            return name.strip("[], "), spelled(bracket[1])
    if (found := _TRAILING_UNIT.fullmatch(heading)) and is_unit(unit := found[2].replace("_", "/")):
        return found[1].strip("[], "), spelled(unit)
    return ("", spelled(heading)) if len(heading) > 1 and is_unit(heading) else (heading, "")


def in_order(heading: str) -> list[str]:
    return _WORD.findall(_HUMP.sub(" ", heading).casefold())


def words(heading: str) -> set[str]:
    return set(in_order(heading))


def names_doses(heading: str) -> bool:
    own = words(heading)
    return bool(own & DOSE or "logdose" in own) and not own & (UNIT | RESPONSE | {"stock"})


def names_a_replicate(label: str) -> bool:
    """Whether it is `rep 1`, `replicate B` or the like."""
    own = in_order(label)
    return len(own) == 2 and own[0] in REPLICATE and len(own[1]) < 3


def is_control(label: str, kind: frozenset[str]) -> bool:
    """Whether a label is `DMSO`, `vehicle control`, `0.1% DMSO` or the like."""
    own = {word for word in words(label) if not word.isdigit()}
    return bool(own & kind) and (kind is POSITIVE or own <= NEGATIVE | {"only"})


def side(heading: str) -> int | None:
    """0 for a heading of the first drug, such as `conc1` or `drug_row`, and 1 for the second's."""
    own = words(split_unit(heading)[0])
    return (
        0 if own & {"1", "a", "r", "row"} else 1 if own & {"2", "b", "c", "col", "column"} else None
    )
