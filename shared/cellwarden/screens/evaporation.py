"""How long a lid is out of the incubator, and how long it may be."""

from cellwarden.screens.design import Design

_DRYING_S, _PLATEAU_UL = 8500, 30
"""In room air a drop of 30 µl or more dries out in 8,500 s."""
_HANDLING_S = 60
"""To carry, turn and place the lid, and to take it back."""
_FINDING_S = 60
"""To find the pattern of drops again."""


def drying_s(volume_ul: float) -> float:
    """A drop loses water in proportion to its radius, so its life goes as volume^⅔."""
    return _DRYING_S * min(volume_ul / _PLATEAU_UL, 1) ** (2 / 3)


def longest_out_s(design: Design) -> float:
    """A pinned drop loses volume at a nearly even rate."""
    return drying_s(design.drop_ul) * design.most_evaporated_percent / 100


def seeding_s(design: Design, drops: int) -> float:
    return _HANDLING_S + drops * design.drop_s


def photographing_s(design: Design, drops: int) -> float:
    return seeding_s(design, drops) + _FINDING_S


def dosing_s(design: Design, drops: int, changeovers: int, washes: int) -> float:
    return photographing_s(design, drops) + (changeovers + washes) * design.changeover_s
