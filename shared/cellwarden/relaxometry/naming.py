"""Tells a cell sample's peaks apart."""

from collections.abc import Sequence

from cellwarden.relaxometry.result import Peak

CELL_T1_S = (0.1, 3.0079)
CELL_T2_S = (0.01, 0.4062)
"""The upper ends are those of the paper's crop to the cell peak."""
MEDIUM_T1_S = 1.0
_LEAST_FRACTION = 0.02
_LEAST_FRACTION_TO_RECOGNISE = 0.1


def name_peaks(peaks: Sequence[Peak], *, known_to_be_cells: bool) -> list[Peak]:
    """Name the two largest peaks in the cell window, and the largest beyond it in T2.

    Unless the sample is known to be cells, that needs a T1–T2 map with clear peaks of both kinds.
    """
    sizeable = [peak for peak in peaks if peak.fraction >= _LEAST_FRACTION]
    cells = [peak for peak in sizeable if _in_cell_window(peak)][:2]
    medium = [peak for peak in sizeable if _like_medium(peak)][:1]
    recognised = all(peak.t1_s for peak in peaks) and all(
        sum(peak.fraction for peak in kind) >= _LEAST_FRACTION_TO_RECOGNISE
        for kind in (cells, medium)
    )
    if not (known_to_be_cells or recognised):
        return list(peaks)
    return [
        peak.model_copy(update={"name": "cell" if peak in cells else "medium"})
        if peak in cells + medium
        else peak
        for peak in peaks
    ]


def _in_cell_window(peak: Peak) -> bool:
    fits_t1 = peak.t1_s is None or CELL_T1_S[0] <= peak.t1_s <= CELL_T1_S[1]
    return fits_t1 and peak.t2_s is not None and CELL_T2_S[0] <= peak.t2_s <= CELL_T2_S[1]


def _like_medium(peak: Peak) -> bool:
    fits_t1 = peak.t1_s is None or peak.t1_s >= MEDIUM_T1_S
    return fits_t1 and peak.t2_s is not None and peak.t2_s > CELL_T2_S[1]
