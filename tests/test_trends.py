from datetime import date

import numpy as np
import polars as pl
import pytest

from antecede.analysis.landscape.trends import Years, by_year, changes


def years_of(counts, last_filed=None, last_published=None):
    """`counts` families a year. They are patents if `last_filed` is given."""
    years = np.repeat(list(counts), list(counts.values())).tolist()
    filed = [min(date(year, 12, 1), last_filed) if last_filed else None for year in years]
    published = pl.Series([last_published] * len(years), dtype=pl.Date)
    return Years.of(pl.DataFrame({"year": years, "first_filed": pl.Series(filed, dtype=pl.Date)}), published)


STEADY = dict.fromkeys(range(2001, 2021), 50)


@pytest.mark.parametrize(
    ("counts", "filed", "published", "complete"),
    [
        (STEADY, None, None, 2020),
        (STEADY, None, date(2020, 12, 20), 2020),
        (STEADY, None, date(2020, 10, 1), 2019),
        (STEADY, date(2020, 12, 1), None, 2020),
        (STEADY, date(2020, 8, 1), None, 2019),
        (STEADY, date(2020, 12, 1), date(2021, 3, 1), 2018),  # filings after September 2019 were still secret
        (STEADY, date(2020, 12, 1), date(2022, 7, 1), 2020),
        (STEADY | {2019: 30, 2020: 8}, None, None, 2018),
        (STEADY | {2012: 2}, None, None, 2020),
        (STEADY | {2020: 8, 2026: 1}, None, None, 2019),
        (dict.fromkeys(range(2001, 2020), 4) | {2020: 1}, None, None, 2020),  # too few to tell
    ],
)
def test_incomplete_years(counts, filed, published, complete):
    assert years_of(counts, filed, published).last_complete == complete


def test_the_recent_period_shrinks_in_a_young_field():
    steady, young = years_of(STEADY), years_of({2016: 5, 2017: 5, 2018: 20, 2019: 40, 2020: 80})
    assert (steady.earlier, steady.recent) == (range(2011, 2016), range(2016, 2021))
    assert (young.earlier, young.recent) == (range(2016, 2020), range(2020, 2021))
    assert not years_of({2020: 50}).recent
    assert not years_of({1950: 50, 2020: 50}).recent


def families_of(counts):
    rows = [key for key, count in counts.items() for _ in range(count)]
    return pl.DataFrame(rows, {"cluster": pl.Int32, "year": pl.Int32}, orient="row")


TWO_YEARS = Years(2000, 2002, 2001, range(2000, 2001), range(2001, 2002))


def test_a_cluster_that_only_grows_with_its_field_is_not_rising():
    counts = {(1, 2000): 50, (2, 2000): 40, (3, 2000): 10, (1, 2001): 100, (2, 2001): 30, (3, 2001): 70, (2, 2002): 99}
    found = changes(families_of(counts), 3, TWO_YEARS)
    assert found.drop("p_value").rows() == [
        (50, 100, 0.5, 0.5, "no clear change"),
        (40, 30, 0.4, 0.15, "fading"),
        (10, 70, 0.1, 0.35, "rising"),
    ]


def test_a_handful_is_no_trend():
    found = changes(families_of({(1, 2000): 3, (2, 2000): 1, (1, 2001): 1, (2, 2001): 3}), 2, TWO_YEARS)
    assert found["p_value"].to_list() == pytest.approx([34 / 70] * 2)  # the lady tasting tea
    assert set(found["trend"]) == {"no clear change"}


def test_years_drawn_at_random_seldom_give_a_trend():
    random, alarms = np.random.default_rng(0), 0
    for _ in range(20):
        drawn = pl.DataFrame({"cluster": random.integers(1, 11, 400), "year": random.integers(2000, 2002, 400)})
        alarms += (changes(drawn, 10, TWO_YEARS)["trend"] != "no clear change").any()
    assert alarms <= 2


def test_a_year_without_families_has_no_share():
    named = pl.DataFrame({"cluster": pl.Series([1, 2], dtype=pl.Int32), "cluster_name": ["A", "B"]})
    table = by_year(families_of({(1, 2000): 3, (2, 2000): 1, (2, 2002): 2, (1, None): 5}), named, TWO_YEARS)
    assert table.filter(cluster=1).select("year", "families", "share", "complete").rows() == [
        (2000, 3, 0.75, True),
        (2001, 0, None, True),
        (2002, 0, 0.0, False),
    ]
