"""What a user should know about a count, and what to do about it."""

from collections.abc import Iterator, Sequence

from cellwarden.counting.result import Check, Chip, Flag, Spot
from cellwarden.counting.wording import many, trends, whereabouts

_ADVICE: dict[Flag, str] = {
    "saturated": "Cells that touch merge where the camera clips, so the count may be too low. "
    "Scan again with a shorter exposure.",
    "out of focus": "Blurred cells are missed or merged. Focus and scan again.",
    "too dense": "Cells hide one another, so the count is probably too low. Seed fewer cells.",
    "missing": "No other spot was moved into the gap. Add the images to the folder.",
    "unreadable": "Copy or scan the images again.",
}


def of_image(flags: Sequence[Flag]) -> Iterator[str]:
    return (f"The image is {flag}. {_ADVICE[flag]}" for flag in flags)


def of_chip(chip: Chip, spots: Sequence[Spot]) -> Iterator[str]:
    def are(some: Sequence[Spot], what: str) -> str:
        verb = "is" if len(some) == 1 else "are"
        return f"{many(len(some), 'spot')} {verb} {what}: {whereabouts(some, chip)}."

    for flag, advice in _ADVICE.items():
        if flagged := [spot for spot in spots if flag in spot.flags]:
            yield f"{are(flagged, flag)} {advice}"
    if empty := [spot for spot in spots if spot.status == "empty"]:
        yield f"{are(empty, 'empty')} Check the dispenser, and leave empty spots out of the screen."
    if outlying := [spot for spot in spots if spot.status in ("low", "high")]:
        yield f"{are(outlying, 'far from the rest')} Look at the images before you dose."
    for line, trend in trends(chip).items():
        if trend.found and trend.change:
            yield (
                f"The count {'rises' if trend.change > 0 else 'falls'} by {abs(trend.change):.0%} "
                f"of the mean from {line} 1 to {line} {len(trend.means)}, which would bias doses "
                "laid out that way. Mix the cells while dispensing."
            )
        if trend.odd:
            numbers = ", ".join(map(str, trend.odd))
            subject = f"{line}s {numbers} differ" if trend.odd[1:] else f"{line} {numbers} differs"
            yield f"As a whole, {subject} from the rest. Check the dispenser's nozzles."


def of_check(check: Check | None) -> Iterator[str]:
    if check and check.reasons:
        opening = "Fails" if check.verdict == "fail" else "Cannot be passed for"
        yield f"{opening} the target of {check.target:g}: {'; '.join(check.reasons)}."
