"""A picture of W: which topics count as alike."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from antecede.errors import InputError
from antecede.extras import require
from antecede.files import replacing
from antecede.measures.protocol import Floats

# Without dates, the same W gives the same file.
METADATA: dict[str, dict[str, Any]] = {".png": {}, ".svg": {"Date": None}, ".pdf": {"CreationDate": None}}
STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "antecede",
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "axes.linewidth": 0.5,
    "font.size": 9,
}
MAX_LABELLED = 150
INCHES_PER_LABEL, MIN_INCHES = 0.1, 5
# The few largest weights would leave all others white.
COLOURED_SHARE = 0.995


def check_file(path: Path) -> None:
    require("topics", "a heat map", "matplotlib")
    if path.suffix.lower() not in METADATA or path.is_dir():
        raise InputError(f"{path} cannot hold a heat map: name a file that ends with one of {', '.join(METADATA)}")
    if not os.access(path.resolve().parent, os.W_OK):
        raise InputError(f"{path} cannot be written: its folder is missing or read-only")


def draw(weights: Floats, labels: Sequence[str] | None, path: Path) -> None:
    """`labels` are those of topics, the largest first. Without them the rows are a vector's dimensions."""
    from matplotlib import style
    from matplotlib.figure import Figure

    title, order, inches = "Learned weights W between vector dimensions", np.arange(len(weights)), 7.0
    if labels:
        order = _alike_together(weights[:MAX_LABELLED, :MAX_LABELLED])
        shown = "topics" if len(order) == len(labels) else f"the {len(order)} largest of {len(labels)} topics"
        title, inches = f"Learned weights W between {shown}", max(MIN_INCHES, INCHES_PER_LABEL * len(order))
    cells = weights[np.ix_(order, order)]
    limit = float(np.quantile(np.abs(cells), COLOURED_SHARE)) or 1.0
    with style.context(["default", STYLE]):
        figure = Figure((inches, inches))
        axes = figure.add_axes((0, 0, 1, 1))
        edges = np.arange(len(order) + 1) - 0.5
        mesh = axes.pcolormesh(edges, edges, cells, cmap="RdBu_r", vmin=-limit, vmax=limit, rasterized=not labels)
        axes.invert_yaxis()
        axes.set_title(title, loc="left", fontsize=13, pad=10)
        if labels:
            names = [f"{labels[topic]} ({topic + 1})" for topic in order.tolist()]
            size = min(9, 0.85 * 72 * inches / len(order))
            axes.set_yticks(range(len(order)), names, fontsize=size)
            axes.set_xticks(range(len(order)), names, fontsize=size, rotation=90)
            axes.tick_params(length=1.5, width=0.4, pad=1.5)
        bar = figure.colorbar(mesh, axes.inset_axes((1 + 0.2 / inches, 0.25, 0.18 / inches, 0.5)), extend="both")
        bar.set_label("Weight: above 0 makes two documents more alike")
        suffix = path.suffix.lower()
        with replacing(path.resolve()) as partial:
            figure.savefig(partial, format=suffix[1:], dpi=200, bbox_inches="tight", metadata=METADATA[suffix])


def _alike_together(weights: Floats) -> Any:
    """Topics whose rows resemble each other go side by side, so that a field shows as a block."""
    from scipy.cluster.hierarchy import leaves_list, linkage
    from scipy.spatial.distance import pdist

    return leaves_list(linkage(np.nan_to_num(pdist(weights, "correlation")), "average", optimal_ordering=True))
