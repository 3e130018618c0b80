"""A table of morphology features, with one row for each spheroid."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from cellwarden.arrays import Floats, Numbers
from cellwarden.spheroids.viability.columns import plain, series


@dataclass(frozen=True)
class FeatureTable:
    names: tuple[str, ...]
    columns: tuple[str, ...]
    values: Floats
    """Spheroids × columns; NaN where one was not measured."""
    groups: tuple[str, ...]
    """Each spheroid's experiment or pool, or "" if the table does not say."""
    labels: Mapping[str, tuple[str, ...]]
    """The columns that could be learned, such as classes and viability, as text."""
    doses: Floats | None

    @property
    def area_px(self) -> Floats | None:
        """On the last day, if the table has areas that are in no other unit."""
        found = [series(heading) or (plain(heading), 0) for heading in self.columns]
        days = {
            day: column
            for column, (name, day) in enumerate(found)
            if name == "area" or name.startswith(("area px", "area pix", "area in pix"))
        }
        return self.values[:, days[max(days)]] if days else None

    def lacks(self, columns: tuple[str, ...]) -> list[str]:
        """Those of these features that it has on no day, not even as an empty column."""

        def feature(heading: str) -> tuple[str, bool]:
            own = series(heading)
            return (own[0], True) if own else (plain(heading), False)

        here = set(map(feature, (*self.columns, *self.labels)))
        return [heading for heading in columns if feature(heading) not in here]

    def select(self, columns: tuple[str, ...]) -> Floats:
        """These columns in this order, however they are spelled; NaN for one that is not here."""
        places = {plain(heading): place for place, heading in enumerate(self.columns)}
        padded = np.column_stack([self.values, np.full(len(self.names), np.nan)])
        return padded[:, [places.get(plain(heading), -1) for heading in columns]]

    def arrays(self) -> dict[str, Numbers]:
        """For an analysis to keep, so that a facility can train on the table."""
        return {
            "table_names": np.array(self.names, str),
            "table_columns": np.array(self.columns, str),
            "table_values": self.values,
            "table_groups": np.array(self.groups, str),
            "table_labels": np.array([(name, *cells) for name, cells in self.labels.items()], str),
        }

    @classmethod
    def of(cls, arrays: Mapping[str, Numbers]) -> FeatureTable | None:
        """None if these are the arrays of pictures."""
        if "table_values" not in arrays:
            return None
        names, columns, groups = (
            tuple(arrays[f"table_{key}"].tolist()) for key in ("names", "columns", "groups")
        )
        labels = {name: tuple(cells) for name, *cells in arrays["table_labels"].tolist()}
        return cls(names, columns, arrays["table_values"], groups, labels, None)
