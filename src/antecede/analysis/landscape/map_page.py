"""What the page of a map is given to draw."""

from typing import Any

import numpy as np
import polars as pl

from antecede.analysis.landscape import colours
from antecede.analysis.landscape.layout import label_places
from antecede.analysis.landscape.survey import with_links
from antecede.documents.records import KINDS

COLOURED_OWNERS = 12
PERIODS = 8
_GRID = 20_000


def dots(families: pl.DataFrame, clusters: pl.DataFrame) -> dict[str, Any]:
    """The data of `map.js`, by columns, which keeps a large page small."""
    places = label_places(families, len(clusters))
    placed = with_links(families.drop_nulls("x"))
    owners = placed["owners"].explode().drop_nulls().value_counts().sort("count", "owners", descending=[True, False])
    url, year = pl.col("url"), placed["year"].drop_nulls().to_numpy()
    # A user's table may give any text as a link. `{}` stands for the id.
    short = pl.when(url.str.ends_with(pl.col("id"))).then(url.str.strip_suffix(pl.col("id")) + "{}").otherwise(url)
    columns = placed.select(
        "id",
        "cluster",
        "year",
        pl.col("title").str.head(300),
        pl.col("^abstract$"),
        (pl.col("x", "y") * _GRID).round().cast(pl.Int32),
        pl.col("kind").cast(pl.Enum(KINDS)).to_physical(),
        pl.col("owners").cast(pl.List(pl.Enum(owners["owners"]))).to_physical(),
        url=pl.when(url.str.contains("(?i)^https?://")).then(short),
        members=pl.col("members").list.set_difference(pl.concat_list("id")).list.sort().list.join("|"),
    )
    return columns.to_dict(as_series=False) | {
        "clusters": [
            {
                "name": name,
                "label": _label(name),
                "colour": colour,
                "x": x and x * _GRID,
                "y": y and y * _GRID,
            }
            for name, colour, (x, y) in zip(clusters["cluster_name"], colours.of_clusters(places), places, strict=True)
        ],
        "kinds": [{"name": kind, "colour": colour} for kind, colour in zip(KINDS, colours.PALETTE, strict=False)],
        "owner_names": owners["owners"].to_list(),
        "owner_colours": colours.PALETTE[: min(COLOURED_OWNERS, len(owners))],
        "periods": _periods(year) if len(year) else [],
        "seeds": placed["seed"].arg_true().to_list(),
    }


def movers(clusters: list[dict[str, Any]]) -> dict[str, list[dict[str, Any]]]:
    """The rising and the fading clusters, those that gained or lost the largest share first."""
    moved = [cluster for cluster in clusters if cluster["trend"]]
    moved.sort(key=lambda cluster: -abs(cluster["recent_share"] - cluster["earlier_share"]))
    return {trend: [cluster for cluster in moved if cluster["trend"] == trend] for trend in ("rising", "fading")}


def _label(name: str) -> str:
    """A name's first phrase, unless that is a single word."""
    first = name.partition(", ")[0]
    return first if " " in first else name


def _periods(years: np.ndarray) -> list[dict[str, Any]]:
    """Runs of years with about as many families each, so that one old patent does not take half of the colours."""
    lasts = np.unique(np.quantile(years, np.arange(1, PERIODS + 1) / PERIODS, method="higher")).tolist()
    firsts = [int(years.min()), *(last + 1 for last in lasts[:-1])]
    return [
        {"name": f"{first} to {last}" if first < last else str(last), "last": last, "colour": colour}
        for first, last, colour in zip(firsts, lasts, colours.ramp(len(lasts)), strict=True)
    ]
