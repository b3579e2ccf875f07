"""A protocol's results as a figure for a paper."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import MaxNLocator

from antecede.evaluation.layouts import CUTS, LAYOUTS, SEEN
from antecede.evaluation.results import Comparison, Method, with_bounds
from antecede.files import replacing

Rows = Sequence[Mapping[str, Any]]

WIDTH = 7.2  # inches: both columns of a page
PANELS_ACROSS = 4
# Okabe and Ito's colours, which readers with any colour vision tell apart. Markers do so in grey print.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = "osD^vPX<"
CONTROL = "#808080"
STYLE: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 8,
    "figure.titlesize": 8.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#E4E4E4",
    "legend.frameon": False,
    "savefig.dpi": 300,
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "svg.hashsalt": "antecede",
}
_UNDATED: dict[str, dict[str, None]] = {".pdf": {"CreationDate": None}, ".svg": {"Date": None}}


def write_plot(comparisons: Sequence[Comparison], tables: Sequence[pl.DataFrame], path: Path) -> None:
    with matplotlib.rc_context(STYLE), replacing(path) as partial:
        figure = drawn(comparisons, tables)
        figure.savefig(partial, metadata=_UNDATED.get(path.suffix.lower()), bbox_inches="tight")


def drawn(comparisons: Sequence[Comparison], tables: Sequence[pl.DataFrame]) -> Figure:
    """Each comparison is a stack of strips: a height in inches, and a way to draw it."""
    strips: list[tuple[float, str, Any, Any]] = []
    for comparison, table in zip(comparisons, tables, strict=True):
        layout, rows = LAYOUTS[comparison.protocol], table.to_dicts()
        caption, groups = layout.caption.format(**rows[0]), layout.groups
        if comparison.protocol == "prior-art":
            strips.append((2.5 + 0.15 * (len(rows) // 6), caption, _curves, (rows,)))
            caption, groups = "", ({"map@100": "MAP@100", "mrr@100": "MRR@100", **groups[-1]},)
        if comparison.protocol == "twins":
            groups = groups[:1]
        for group in groups:
            strips.append((0.55 + 0.2 * (len(rows) + bool(caption)), caption, _intervals, (rows, group)))
            caption = ""
        if comparison.protocol == "twins":
            scored = [(method, row) for method, row in zip(comparison.methods, rows, strict=True) if row.get("auc")]
            for start in range(0, len(scored), PANELS_ACROSS):
                strips.append((1.8, "", _histograms, (scored[start : start + PANELS_ACROSS],)))
    heights = [strip[0] for strip in strips]
    figure = Figure((WIDTH, sum(heights) + 0.2), layout="constrained")
    parts = figure.subfigures(len(strips), squeeze=False, height_ratios=heights)[:, 0]
    for part, (_, caption, draw, arguments) in zip(parts, strips, strict=True):
        draw(part, *arguments)
        if caption:
            part.suptitle(caption)
    marked = any(table["seen"].sum() for table in tables)
    figure.supxlabel("Bars are bootstrap 95% intervals over queries" + f"; {SEEN}" * marked, fontsize=7, color="#555")
    return figure


def _label(row: Mapping[str, Any]) -> str:
    return f"{row['method']}{'*' if row['seen'] else ''}"


def _look(place: int, row: Mapping[str, Any]) -> dict[str, Any]:
    colour = CONTROL if row["method"] == "random" else COLOURS[place % len(COLOURS)]
    return {
        "color": colour,
        "marker": MARKERS[place % len(MARKERS)],
        "markersize": 4,
        "markeredgewidth": 0.5,
        "linewidth": 1.1,
    }


def _intervals(part: SubFigure, rows: Rows, figures: Mapping[str, str]) -> None:
    panels = part.subplots(1, len(figures), sharey=True, squeeze=False, gridspec_kw={"wspace": 0.08})[0]
    for panel, (figure, label) in zip(panels, figures.items(), strict=True):
        for place, row in enumerate(rows):
            if not (known := with_bounds(row, figure)):
                across = panel.get_yaxis_transform()
                panel.text(0.04, place, "unknown", transform=across, color=CONTROL, va="center", style="italic")
                continue
            value, low, high = known
            look = _look(place, row)
            panel.plot([low, high], [place, place], **look | {"marker": "|", "markeredgewidth": 1})
            panel.plot(value, place, **look)
        left, right = panel.get_xlim()
        if left < 1 < right and panel.dataLim.x1 <= 1:  # a share has no ticks past 1
            panel.set_xlim(left, 1 + 0.05 * (1 - left))
        panel.set_xlabel(label)
        panel.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        panel.grid(axis="x")
        panel.tick_params(axis="y", length=0)
    panels[0].set_yticks(range(len(rows)), map(_label, rows))
    panels[0].set_ylim(len(rows) - 0.4, -0.6)


def _curves(part: SubFigure, rows: Rows) -> None:
    panels = part.subplots(1, 2)
    for panel, metric in zip(panels, ("map", "mrr"), strict=True):
        for place, row in enumerate(rows):
            if known := [point for cut in CUTS if (point := with_bounds(row, f"{metric}@{cut}"))]:
                values, low, high = np.array(known).T
                # Side by side, so that the bars do not hide one another.
                depths = np.array(CUTS) * 1.35 ** ((place + 0.5) / len(rows) - 0.5)
                look = _look(place, row)
                panel.vlines(depths, low, high, color=look["color"], linewidth=0.7, alpha=0.6)
                panel.plot(depths, values, label=_label(row), **look)
        panel.set_xscale("log")
        panel.set_xticks(CUTS, map(str, CUTS))
        panel.minorticks_off()
        panel.set(xlabel="Depth k, in families", ylabel=f"{metric.upper()}@k", ylim=(0, None))
        panel.grid(axis="y")
    panels[-1].legend(loc="center left", bbox_to_anchor=(1, 0.5))


def _histograms(part: SubFigure, scored: Sequence[tuple[Method, Mapping[str, Any]]]) -> None:
    panels: Sequence[Axes] = part.subplots(1, len(scored), squeeze=False)[0].tolist()
    for panel, (method, row) in zip(panels, scored, strict=True):
        assert method.pairs is not None
        pairs = method.pairs.filter(pl.col("score").is_finite())
        edges = np.histogram_bin_edges(pairs["score"].to_numpy(), 40).tolist()
        for related, label, colour in ((False, "random pairs", CONTROL), (True, "twins", COLOURS[0])):
            scores = pairs.filter(related=related)["score"].to_numpy()
            shares = np.full(len(scores), 1 / len(scores))
            panel.hist(scores, edges, weights=shares, histtype="stepfilled", color=colour, alpha=0.6, label=label)
        panel.set(title=f"AUC {row['auc']:.4f}", xlabel=f"Score by {_label(row)}")
    panels[0].set_ylabel("Share of pairs")
    panels[-1].legend(loc="center left", bbox_to_anchor=(1, 0.5))
