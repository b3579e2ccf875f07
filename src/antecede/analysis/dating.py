"""One date for each document, from one field."""

import logging
from dataclasses import dataclass

import polars as pl

from antecede.errors import CorpusError, InputError
from antecede.ingest.derive import first_day, last_day
from antecede.store import Snapshot, schema

log = logging.getLogger(__name__)

EVENTS = ("filing", "priority", "publication")
FIELDS = (*EVENTS, "year")
# A field earlier in `EVENTS` is preferred while it dates nearly as many patents as the fullest.
NEARLY = 0.9
_COLUMNS = ["id", "kind", "year", *(f"{event}_{part}" for event in EVENTS for part in ("date", "period"))]
_IS_PATENT = pl.col("kind") == "patent"


@dataclass(frozen=True)
class Dating:
    documents: pl.DataFrame
    """For the whole corpus: `id`, `date_field`, `year`, and `first_day` and `last_day`, which differ if it is vague."""
    field: str
    """For the record."""

    @classmethod
    def of(cls, snapshot: Snapshot, ids: pl.Series, field: str | None = None) -> Dating:
        """Date patents by `field`, or by the one that suits `ids`. Nothing else is filed, so it goes by publication."""
        check_field(field)
        documents = pl.concat([schema.DOCUMENTS.to_frame().select(_COLUMNS), *snapshot.scan(_COLUMNS)])
        used = documents.join(ids.to_frame("id"), "id", "semi")
        patents = used.filter(_IS_PATENT)
        asked, field = field, field or (_best_field(patents) if len(patents) else "publication")
        others = "year" if field == "year" else "publication"
        if patents.is_empty() and field != others:
            raise CorpusError(f"only patents have a {field} date, and there are none; use the publication date")
        documents = documents.select(
            "id",
            date_field=pl.when(_IS_PATENT).then(pl.lit(field)).otherwise(pl.lit(others)),
            first_day=_day(field, others, last=False),
            last_day=_day(field, others, last=True),
        ).with_columns(year=pl.col("first_day").dt.year())
        undated = documents.join(used, "id", "semi").filter(pl.col("year").is_null())
        if len(undated) == len(used) or (asked and len(patents) and not _coverage(patents)[field]):
            raise CorpusError(_lack(patents, field))
        mixed = 0 < len(patents) < len(used) and field != others
        said = f"{field} for patents, publication for the rest" if mixed else field
        if len(undated):
            log.warning(
                "%s of %s documents have no date (%s), and are not compared",
                f"{len(undated):,}",
                f"{len(used):,}",
                said,
            )
        return cls(documents, said)


def check_field(field: str | None) -> None:
    if field is not None and field not in FIELDS:
        raise InputError(f"the date must be {', '.join(EVENTS)} or year, not {field!r}")


def _coverage(patents: pl.DataFrame) -> dict[str, int]:
    return patents.select(*(first_day(event).count().alias(event) for event in EVENTS), pl.count("year")).row(
        0, named=True
    )


def _best_field(patents: pl.DataFrame) -> str:
    """`year` may be that of any event, so it is the last resort."""
    dated = _coverage(patents)
    most = max(dated[event] for event in EVENTS)
    return "year" if 2 * most < dated["year"] else next(event for event in EVENTS if dated[event] >= NEARLY * most)


def _day(field: str, others: str, last: bool) -> pl.Expr:
    day, by_year = (last_day, pl.date("year", 12, 31)) if last else (first_day, pl.date("year", 1, 1))
    if field == "year":
        return by_year
    return pl.when(_IS_PATENT).then(day(field)).otherwise(pl.coalesce(day(others), by_year))


def _lack(patents: pl.DataFrame, field: str) -> str:
    had = [name for name, count in _coverage(patents).items() if count]
    if had:
        return f"no patent has a {field} date; choose {' or '.join(had)} as the date"
    return f"this needs dates, and no {'patent' if len(patents) else 'document'} has one; add records that have them"
