"""Time units: as files spell them, and as the user supplies them."""

from cellwarden.errors import InputError
from cellwarden.relaxometry.options import ReadOptions

_SPELLINGS = {
    60.0: "min mins minute minutes",
    1.0: "s sec secs second seconds sek sekunden",
    1e-3: "ms msec msecs millisec millisecond milliseconds",
    1e-6: "us μs usec usecs μsec microsec microsecond microseconds",
    1e-9: "ns nsec nanosecond nanoseconds",
}
SECONDS_IN = {name: seconds for seconds, names in _SPELLINGS.items() for name in names.split()}
"""By a unit's name, case-folded."""


def unit_s(stated_s: float | None, options: ReadOptions, what: str = "times") -> float:
    """The seconds in the file's own unit, or else in the user's."""
    if stated_s is not None:
        return stated_s
    if options.time_unit is None:
        raise InputError(
            f"the file does not state the unit of its {what}; give it with --time-unit s|ms|us"
        )
    return SECONDS_IN[options.time_unit]
