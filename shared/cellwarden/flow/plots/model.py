"""What a model has learned."""

import numpy as np

from cellwarden.assay import Plot
from cellwarden.flow.card import FlowCard
from cellwarden.flow.plots import parts
from cellwarden.report.plots import GREY


def plots(card: FlowCard) -> dict[str, Plot]:
    found = {}
    if own := card.fingerprints:
        classes = zip(parts.colours(own.classes).items(), own.points, strict=True)
        data = [
            t for style, at in classes for t in parts.contours(np.array(at), own.extent, *style)
        ]
        found["fingerprints"] = Plot(
            "Fingerprints",
            f"{parts.CONTOURS} of each class, among the particles that it learned from.",
            data,
            parts.plane(own.extent, "Fingerprint"),
        )
    if monitor := card.monitor:
        points = np.array(monitor.points)
        data = [
            parts.dots(points, "their particles", GREY),
            *parts.contours(points, monitor.extent, "references", parts.BLUE),
        ]
        found["map"] = Plot("Map of the references", "", data, parts.plane(monitor.extent, "UMAP"))
        if scored := [(r.name, r.score) for r in monitor.references if r.score is not None]:
            names, scores = zip(*scored, strict=True)
            marks = [parts.dots(np.array(list(enumerate(scores))), "references", GREY, 8)]
            found["references"] = Plot("Control chart", "", *parts.chart_of(names, scores, marks))
    return found
