"""Links added up into flows, as tables and as a page."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from antecede.analysis import pages
from antecede.analysis.report import Report
from antecede.analysis.sankey import Sankey

EVIDENCE = ("citations", "similarity")
ENDS = ["source", "target"]
LISTED, MAX_BARS = 10, 25
COLOURS = (
    *("#2f6db5", "#e08a2e", "#3a9b6e", "#c44e52", "#8468b8", "#2fa3b8", "#b39b2a"),
    *("#d072a8", "#8c6a55", "#7fae3a", "#4b4f9e", "#a8531f", "#1f6f6b", "#8f2f64"),
)
GREY = "#8d97a5"
_CROSSES = pl.col("source") != pl.col("target")
_WEIGHT = pl.col("weight")


@dataclass(frozen=True)
class Flows(Report):
    """Knowledge goes from `source`, the cited or earlier work, to `target`."""

    TABLES = ("flows", "totals", "years", "links")

    flows: pl.DataFrame
    totals: pl.DataFrame
    years: pl.DataFrame | None
    links: pl.DataFrame
    about: dict[str, Any]
    page: dict[str, Any]

    @classmethod
    def of(
        cls,
        links: pl.DataFrame,
        about: dict[str, Any],
        corpus: str,
        top: int,
        notes: list[str],
        describe: Callable[[pl.Series], pl.DataFrame],
    ) -> Flows:
        """`describe` gives the `id`, `title` and `url` of the documents that the page names."""
        everything = dict(links.group_by("evidence").agg(_WEIGHT.sum().round()).rows())
        links = links.drop_nulls(ENDS).sort("evidence", *ENDS, "target_id", "source_id")
        cells = _cells(links)
        known = dict(cells.group_by("evidence").agg(_WEIGHT.sum()).rows())
        about = about | {f"links_by_{name}": int(everything[name]) for name in EVIDENCE if name in known}
        about |= {
            f"unattributed_by_{name}": round(everything[name] - known[name]) for name in EVIDENCE if name in known
        }
        receivers = cells.select("evidence", "target").unique()
        totals, involved = _totals(cells), _involved(about)
        links = links.filter(involved)
        years = links.drop_nulls("year").group_by("evidence", *ENDS, "year").agg(links=_WEIGHT.sum())
        sections = [
            _section(name, cells.filter(evidence=name), links.filter(evidence=name), totals, about, top, describe)
            for name in EVIDENCE
            if name in links["evidence"]
        ]
        # The largest sources of either diagram get a colour, and keep it in both.
        ranked = (pair for section in sections if section["sankey"] for pair in enumerate(section["sankey"].sources))
        names = dict.fromkeys(node.name for _, node in sorted(ranked, key=lambda pair: pair[0]))
        colours = dict(zip(names, COLOURS, strict=False))
        page = {"corpus": Path(corpus).name, "notes": notes, "sections": sections, "colours": colours, "grey": GREY}
        return cls(
            _side_by_side(cells.filter(involved), receivers),
            totals,
            years.sort("evidence", *ENDS, "year") if about["date_field"] else None,
            links.select("evidence", pl.exclude("evidence")),
            about,
            page,
        )

    def html(self) -> str:
        return pages.render("flows.html", about=self.about, **self.page)


def _involved(about: dict[str, Any]) -> pl.Expr:
    return pl.any_horizontal(pl.col(ENDS) == about["focus"]) if about["focus"] else pl.lit(True)


def _cells(links: pl.DataFrame) -> pl.DataFrame:
    """`lift` is the flow over what its source and target would have if sources were drawn on at random."""
    cells = links.group_by("evidence", *ENDS, maintain_order=True).agg(
        _WEIGHT.sum(), mean_cosine=(pl.col("cosine") * _WEIGHT).sum() / _WEIGHT.sum()
    )
    share = _WEIGHT / _WEIGHT.sum().over("evidence", "target")
    usual = _WEIGHT.sum().over("evidence", "source") / _WEIGHT.sum().over("evidence")
    return cells.with_columns(share=share, lift=share / usual).sort(-_WEIGHT.round(9), *ENDS)


def _side_by_side(cells: pl.DataFrame, receivers: pl.DataFrame) -> pl.DataFrame:
    """A flow is 0 only where its target has some link of that kind. Otherwise nothing is known."""
    table = cells.select(ENDS).unique()
    for name in EVIDENCE:
        figures = {"weight": name, "share": f"{name}_share", "lift": f"{name}_lift"}
        observed = pl.col("target").is_in(receivers.filter(evidence=name)["target"].implode())
        table = table.join(cells.filter(evidence=name).select(*ENDS, *figures).rename(figures), ENDS, "left")
        table = table.with_columns(pl.when(observed).then(pl.col(figures.values()).fill_null(0)))
    table = table.join(cells.filter(evidence="similarity").select(*ENDS, "mean_cosine"), ENDS, "left")
    return table.sort(-pl.sum_horizontal(EVIDENCE).round(9), *ENDS)


def _totals(cells: pl.DataFrame) -> pl.DataFrame:
    ends = pl.concat(
        [
            cells.select("evidence", name="source", given=_WEIGHT * _CROSSES, taken=0.0, own=_WEIGHT * ~_CROSSES),
            cells.select("evidence", name="target", given=0.0, taken=_WEIGHT * _CROSSES, own=0.0),
        ]
    )
    given, taken, own = pl.col("given"), pl.col("taken"), pl.col("own")
    totals = ends.group_by("evidence", "name").sum()
    totals = totals.with_columns(net=given - taken, own_share=(own / (own + taken)).fill_nan(None))
    return totals.sort("evidence", -(given + taken + own).round(9), "name")


def _section(
    name: str,
    cells: pl.DataFrame,
    links: pl.DataFrame,
    totals: pl.DataFrame,
    about: dict[str, Any],
    top: int,
    describe: Callable[[pl.Series], pl.DataFrame],
) -> dict[str, Any]:
    # An owner's or a cluster's own links would dwarf the rest. Between two kinds they are the point of comparison.
    in_focus = cells.filter(_involved(about))
    between = in_focus if about["by"] == "kind" else in_focus.filter(_CROSSES)
    drawn = between.head(5 * top // 2)
    leading = _totals(in_focus).head(top)["name"].to_list()
    shown = cells.filter(pl.col("source").is_in(leading), pl.col("target").is_in(leading)).to_dicts()
    return {
        "name": name,
        "sankey": Sankey.of(drawn.select(*ENDS, "weight").rows()) if len(drawn) else None,
        "between": len(between),
        "drawn_share": float(drawn["weight"].sum()) / float(between["weight"].sum() or 1),
        "matrix": {(cell["source"], cell["target"]): cell for cell in shown},
        "totals": pl.DataFrame({"name": leading})
        .join(totals.filter(evidence=name), "name", maintain_order="left")
        .to_dicts(),
        **_largest(between.head(LISTED), links, describe),
    }


def _largest(cells: pl.DataFrame, links: pl.DataFrame, describe: Callable[[pl.Series], pl.DataFrame]) -> dict[str, Any]:
    """Each with its links by year, and the earlier document that most of them come from."""
    links = links.join(cells, ENDS, "semi")
    years = links["year"].drop_nulls().sort()
    span = years[-1] - years[0] if len(years) else 0
    period = range(years[0], years[-1] + 1, span // MAX_BARS + 1) if span else range(0)
    yearly = {tuple(key): weight for *key, weight in links.group_by(*ENDS, "year").agg(_WEIGHT.sum()).rows()}
    used = links.group_by(*ENDS, id="source_id").len("uses").sort("uses", "id", descending=[True, False])
    used = used.unique(ENDS, keep="first")
    used = used.join(describe(used["id"]), "id", "left")
    rows = cells.join(used, ENDS, maintain_order="left").to_dicts()
    for row in rows:
        bars = (range(start, start + period.step) for start in period)
        row["by_year"] = [sum(yearly.get((row["source"], row["target"], year), 0) for year in bar) for bar in bars]
    return {"largest": rows, "period": period}
