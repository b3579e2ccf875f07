"""What the two reports share."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from antecede.analysis import pages
from antecede.analysis.claims import matching, terms
from antecede.analysis.report import Report
from antecede.documents.ids import link
from antecede.search.filters import Filters
from antecede.store import Snapshot
from antecede.store.protocol import Values

_FILTER_NAMES = {"classification": "class", "after": "published from", "must": "with"}


class ClaimReport(Report):
    def _render(self, template: str, **values: Any) -> str:
        scale = {"matched": matching.MATCHED, "partly": matching.PARTLY}
        helpers = {"marked": terms.marked, "lacking": terms.lacking, "two_places": two_places}
        return pages.render(template, (), report=self, about=self.about, scale=scale, **helpers, **values)


def two_places(score: float) -> str:
    """Cut and not rounded, so that a score below a threshold never reads as reaching it."""
    return f"{score:.3f}"[:-1]


def stated(filters: Filters) -> str | None:
    """The filters in words. The cut-off is stated apart."""
    given: Mapping[str, Any] = {name: value for name, value in filters.items() if value and name != "before"}
    phrases = (
        f"{_FILTER_NAMES.get(name, name)} "
        + (" and " if name in ("must", "without") else " or ").join(
            map(str, value if isinstance(value, list | tuple) else [value])
        )
        for name, value in given.items()
    )
    return "; ".join(phrases) or None


def front_pages(snapshot: Snapshot, ids: Values, *more: str) -> pl.DataFrame:
    """What names each document. The title is its own, since not even that is taken from a family member."""
    documents = snapshot.get("id", ids, ["id", "title", "url", "organisations", "family_id", *more])
    links = pl.Series([link(name) for name in documents["id"]], dtype=pl.String)
    relatives = snapshot.get("family_id", documents["family_id"], ["id", "family_id"]).sort("id")
    documents = documents.with_columns(url=pl.coalesce("url", links)).join(
        relatives.group_by("family_id").agg(family_members="id"), "family_id", "left"
    )
    return documents.with_columns(
        pl.col("family_members").fill_null([]).list.set_difference(pl.concat_list("id")).list.sort(),
        pl.col("organisations").fill_null([]),
    )
