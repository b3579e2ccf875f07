"""Two-digit years. Patents span three centuries, so the rest of the row must say which."""

import re
from datetime import date

import polars as pl

from antecede.documents.ids import identify

SHORT_YEAR = r"^([0-9][0-9]?[-/. ](?:[0-9][0-9]?|[A-Za-z]+)[-/. ])([0-9][0-9])((?:[ T,].*)?)$"
# How long after one of a document's dates another may fall.
LIFE_YEARS = 40

# None of these published before the Second World War.
_YOUNG_OFFICES = ("EP", "WO", "CN", "KR", "TW", "EA", "AP", "OA", "RU", "UA", "HK", "SG", "IL", "MY", "SI", "SK")
# For each US series, numbers that are higher than any up to that year. From 1936 on no year can be mistaken.
_US_SERIES = {"": ((1_050_000, 1912), (2_100_000, 1936)), "D": ((103_000, 1936),), "RE": ((20_300, 1936),), "PP": ()}


def latest_year(spelling: str) -> int | None:
    """The end of the hundred years in which a publication number says that its dates lie."""
    _, number, office = identify(spelling)
    if not office or not (found := re.fullmatch(r"([A-Z]*)(\d+)", number[2:])):
        return None
    series, digits = found.groups()
    if len(digits) >= 9 and digits.startswith(("18", "19", "20")):
        return int(digits[:4]) + LIFE_YEARS
    if office == "US" and series in _US_SERIES:
        return next((year + 20 for bound, year in _US_SERIES[series] if int(digits) < bound), date.max.year)
    # The old offices reached a million after 1950, and Japan's S and H eras began in 1926.
    return date.max.year if office in _YOUNG_OFFICES or len(digits) >= 7 or series else None


def latest_years(ids: pl.Series, years: list[pl.Series]) -> pl.Series:
    """For each row, from a whole year in it or else from its id, and never in the future."""
    by_id = pl.Series([latest_year(spelling) if spelling else None for spelling in ids], dtype=pl.Int32)
    latest = pl.coalesce(*(year + LIFE_YEARS for year in years), by_id).clip(upper_bound=date.today().year + 1)
    return pl.select(latest).to_series()


def with_centuries(text: pl.Series, latest: pl.Series) -> pl.Series:
    """`6/7/95` as `6/7/1995`. Where `latest` is null it stays as it is."""
    before, year, after = text.str.extract_groups(SHORT_YEAR).struct.unnest()
    whole = latest - (latest - year.cast(pl.Int32)) % 100
    return (before + whole.cast(pl.String) + after).fill_null(text).alias(text.name)
