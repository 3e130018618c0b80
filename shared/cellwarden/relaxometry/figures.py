"""The figures of one fit: the map with its projections, and the data with their residuals."""

from collections.abc import Mapping

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from cellwarden.arrays import Floats, Numbers
from cellwarden.assay import Analysis
from cellwarden.relaxometry.result import Fit
from cellwarden.relaxometry.summary import label

_SIZE = (6.4, 5.6)
_BLUE, _ORANGE, _GREY = "#0072B2", "#D55E00", "#6b7280"
_LEVELS = np.geomspace(0.01, 1, 11)
_TRAINS_SHOWN = 11


def draw(analysis: Analysis[Fit]) -> dict[str, Figure]:
    fit, arrays = analysis.result, analysis.arrays
    if "t1_s" in arrays and "t2_s" in arrays:
        return {"map": _map(fit, arrays), "residuals": _trains(arrays)}
    return {"map": _distribution(fit, arrays), "residuals": _curve(arrays)}


def _map(fit: Fit, arrays: Mapping[str, Numbers]) -> Figure:
    figure = Figure(_SIZE)
    amplitude, t1_s, t2_s = arrays["amplitude"], arrays["t1_s"], arrays["t2_s"]
    main = figure.add_axes((0.13, 0.1, 0.69, 0.7))
    top = figure.add_axes((0.13, 0.81, 0.69, 0.14))
    side = figure.add_axes((0.83, 0.1, 0.13, 0.7))
    if fit.peaks and amplitude.any():
        colours = colormaps["Blues"](np.linspace(0.15, 1, _LEVELS.size - 1))
        main.contourf(t2_s, t1_s, amplitude / amplitude.max(), _LEVELS, colors=colours)
        top.fill_between(t2_s, amplitude.sum(axis=0), color=_BLUE, alpha=0.7, linewidth=0)
        side.fill_betweenx(t1_s, amplitude.sum(axis=1), color=_BLUE, alpha=0.7, linewidth=0)
    else:
        main.text(0.5, 0.5, "No peak", transform=main.transAxes, ha="center", color=_GREY)
    main.plot(t2_s, t2_s, ":", color=_GREY, linewidth=0.8, label="T1 = T2")
    for number, peak in enumerate(fit.peaks, 1):
        if not (peak.t1_s and peak.t2_s and peak.t1_interval_s and peak.t2_interval_s):
            continue
        main.errorbar(
            peak.t2_s,
            peak.t1_s,
            xerr=np.abs(np.subtract(peak.t2_interval_s, peak.t2_s))[:, None],
            yerr=np.abs(np.subtract(peak.t1_interval_s, peak.t1_s))[:, None],
            fmt="o",
            color=_ORANGE,
            markersize=4,
            markeredgecolor="white",
            markeredgewidth=0.6,
            elinewidth=1,
            label="refined peak, 95%" if number == 1 else None,
        )
        _annotate(main, f"{label(number, peak)}: {peak.fraction:.0%}", peak.t2_s, peak.t1_s)
    main.set(xscale="log", yscale="log", xlim=t2_s[[0, -1]], ylim=t1_s[[0, -1]])
    _label_times(main.xaxis, "T2")
    _label_times(main.yaxis, "T1")
    main.grid(color="#e5e7eb", linewidth=0.6)
    main.set_axisbelow(True)
    main.legend(loc="lower right", fontsize=8, title="contours: 1 to 100%", title_fontsize=8)
    top.set(xscale="log", xlim=main.get_xlim(), ylim=(0, None))
    side.set(yscale="log", ylim=main.get_ylim(), xlim=(0, None))
    top.set_axis_off()
    side.set_axis_off()
    return figure


def _distribution(fit: Fit, arrays: Mapping[str, Numbers]) -> Figure:
    figure = Figure(_SIZE)
    axes = figure.add_axes((0.13, 0.1, 0.83, 0.85))
    name = "T1" if "t1_s" in arrays else "T2"
    times_s, amplitude = arrays[f"{name.lower()}_s"], arrays["amplitude"].ravel()
    if fit.peaks and amplitude.any():
        density = amplitude / amplitude.sum() / np.log10(times_s[1] / times_s[0])
        axes.fill_between(times_s, density, color=_BLUE, alpha=0.6, linewidth=0)
        axes.set_ylim(0, 1.25 * density.max())
        for number, peak in enumerate(fit.peaks, 1):
            time_s, interval_s = peak.t1_s or peak.t2_s, peak.t1_interval_s or peak.t2_interval_s
            if not (time_s and interval_s):
                continue
            height = np.interp(time_s, times_s, density) + 0.04 * density.max()
            axes.plot(interval_s, [height, height], color=_ORANGE, linewidth=1)
            legend = "refined peak, 95%" if number == 1 else None
            axes.plot(time_s, height, "o", color=_ORANGE, markersize=4, label=legend)
            _annotate(axes, f"{label(number, peak)}: {peak.fraction:.0%}", time_s, height)
        axes.legend(loc="upper left", fontsize=8)
    else:
        axes.text(0.5, 0.5, "No peak", transform=axes.transAxes, ha="center", color=_GREY)
    axes.set(xscale="log", xlim=times_s[[0, -1]], ylabel="Share of the signal per decade")
    _label_times(axes.xaxis, name)
    axes.spines[["top", "right"]].set_visible(False)
    return figure


def _trains(arrays: Mapping[str, Numbers]) -> Figure:
    figure = Figure(_SIZE)
    upper = figure.add_axes((0.14, 0.55, 0.68, 0.4))
    lower = figure.add_axes((0.14, 0.1, 0.68, 0.4))
    times_s, ti_s = _positive(arrays["bin_times_s"]), _positive(arrays["ti_s"])
    colours = ScalarMappable(LogNorm(ti_s[0], ti_s[-1]), "viridis")
    for row in np.unique(np.linspace(0, ti_s.size - 1, _TRAINS_SHOWN).round().astype(int)):
        upper.plot(times_s, arrays["data"][row], ".", color=colours.to_rgba(ti_s)[row], ms=3)
        upper.plot(times_s, arrays["model"][row], color="black", linewidth=0.5)
    upper.set(xscale="log", ylabel="Signal (dots) and fit (lines)")
    bar = figure.colorbar(colours, figure.add_axes((0.84, 0.55, 0.02, 0.4)))
    _label_times(bar.ax.yaxis, "Inversion time")

    residual = _standardised_residual(arrays)
    limit = max(4, np.percentile(np.abs(residual), 99))
    mesh = lower.pcolormesh(
        _edges(times_s), _edges(ti_s), residual, cmap="RdBu_r", vmin=-limit, vmax=limit
    )
    figure.colorbar(mesh, figure.add_axes((0.84, 0.1, 0.02, 0.4)), label="Residual / noise")
    lower.set(xscale="log", yscale="log")
    _label_times(lower.xaxis, "Echo time")
    _label_times(lower.yaxis, "Inversion time")
    upper.set_xlim(lower.get_xlim())
    upper.tick_params(which="both", labelbottom=False)
    _label_times(upper.xaxis, "")
    return figure


def _curve(arrays: Mapping[str, Numbers]) -> Figure:
    figure = Figure(_SIZE)
    upper = figure.add_axes((0.14, 0.4, 0.82, 0.55))
    lower = figure.add_axes((0.14, 0.1, 0.82, 0.26), sharex=upper)
    is_recovery = "ti_s" in arrays
    times_s = _positive(arrays["ti_s" if is_recovery else "bin_times_s"])
    upper.plot(times_s, arrays["data"].ravel(), ".", color=_BLUE, label="data")
    upper.plot(times_s, arrays["model"].ravel(), color="black", linewidth=0.8, label="fit")
    upper.set(xscale="log", ylabel="Signal")
    upper.tick_params(which="both", labelbottom=False)
    upper.legend(fontsize=8)
    lower.axhspan(-2, 2, color="#e5e7eb")
    lower.plot(times_s, _standardised_residual(arrays).ravel(), ".", color=_BLUE)
    lower.set_ylabel("Residual / noise")
    _label_times(lower.xaxis, "Inversion time" if is_recovery else "Echo time")
    return figure


def _standardised_residual(arrays: Mapping[str, Numbers]) -> Floats:
    scaled: Floats = (arrays["data"] - arrays["model"]) * np.sqrt(arrays["bin_echoes"])
    return scaled / float(arrays["noise"])


def _annotate(axes: Axes, text: str, x: float, y: float) -> None:
    axes.annotate(
        text,
        (x, y),
        xytext=(0, 12),
        textcoords="offset points",
        ha="center",
        fontsize=9,
        bbox={"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 1},
    )


def _label_times(axis: Axis, name: str) -> None:
    low, high = axis.get_view_interval()
    axis.set_label_text(name)
    axis.set_major_locator(LogLocator(subs=(1,) if high > 60 * low else (1, 2, 5)))
    axis.set_major_formatter(
        FuncFormatter(lambda s, _: f"{s:g} s" if s >= 1 else f"{s * 1e3:g} ms")
    )
    axis.set_minor_formatter(NullFormatter())


def _positive(times_s: Floats) -> Floats:
    """A time of zero has no place on a log axis, so it stands just before the first other."""
    return np.where(times_s > 0, times_s, times_s[times_s > 0][0] / 2)


def _edges(times_s: Floats) -> Floats:
    logs = np.pad(np.log(times_s), 1, mode="reflect", reflect_type="odd")
    edges: Floats = np.exp((logs[1:] + logs[:-1]) / 2)
    return edges
