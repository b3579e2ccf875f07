import json
from datetime import date

import polars as pl
import pytest
from landscapes import MARKUP, many, planted

import antecede
from antecede.analysis.landscape import rivals
from antecede.errors import AntecedeError


@pytest.fixture(scope="module")
def field(tmp_path_factory):
    """Families by subject: Acme 4, 1, 0; Borealis 6 (one with Acme), 0, 4; the hostile name 0, 5, 0; nobody 3, 1, 1."""
    old, new = {"filing_date": date(2010, 12, 1)}, {"filing_date": date(2011, 12, 1)}
    rows = [
        *many(2, 0, organisations=["Acme Inc."], **old),
        {"subject": 0, "organisations": ["ACME, INC"], "family_id": "F", **old},
        {"subject": 0, "organisations": ["Acme Inc."], "family_id": "F", **new},
        {"subject": 0, "organisations": ["Acme Inc.", "Borealis AG"], **new},
        {"subject": 1, "organisations": ["Acme Inc."], **new},
        *many(5, 0, organisations=["Borealis AG"], **old),
        *many(4, 2, organisations=["Borealis AG"], **new),
        *many(5, 1, organisations=[MARKUP], title=f"Insulin pump {MARKUP}", url="javascript:alert(1)"),
        *many(3, 0),
        *many(1, 1),
        *many(1, 2),
    ]
    return planted(tmp_path_factory.mktemp("field"), rows)


@pytest.fixture(scope="module")
def acme(field):
    return antecede.portfolio(field, "acme", clusters=3)


def test_clusters_overlaps_and_gaps_of_a_worked_case(acme):
    columns = ["cluster", "families", "share", "field_families", "rank", "competitor_families", "position"]
    assert acme.clusters.select(columns).rows() == [
        (1, 4, 0.8, 12, 2, 5, "overlap"),
        (2, 1, 0.2, 7, 2, 5, "overlap"),
        (3, 0, 0.0, 5, None, 4, "gap"),
    ]
    assert acme.clusters["specialisation"].to_list() == pytest.approx([0.8 / (12 / 24), 0.2 / (7 / 24), 0])
    assert acme.overlaps.filter(competitor="Borealis AG")["competitor_families"].to_list() == [6, 0, 4]
    assert acme.trends.select("cluster", "year", "families").rows() == [
        (1, 2010, 3),
        (1, 2011, 1),
        (2, 2010, 0),
        (2, 2011, 1),
    ]
    assert acme.spellings.rows() == [("Acme Inc.", 5), ("ACME, INC", 1)]
    assert len(acme.documents) == 6


def test_competitors_of_a_worked_case(acme):
    first, second = acme.competitors.rows()
    assert first == pytest.approx((1, "Borealis AG", 10, (4 / 5 * 5 / 10) ** 0.5, 4, 5, 24 / (17 * 52) ** 0.5, 1))
    assert second == pytest.approx((2, MARKUP, 5, (1 / 5 * 5 / 5) ** 0.5, 1, 5, 1 / 17**0.5, 0))
    assert acme.pairs["competitor"].to_list() == ["Borealis AG"] * 3 + [MARKUP]
    assert "ZZ1004A" not in acme.pairs["competitor_id"]  # a joint family is the owner's own
    assert acme.pairs["cosine"].min() > 0.8


def test_a_portfolio_has_the_clusters_of_the_map(demo):
    mapped, own = antecede.map(demo, seed=3), antecede.portfolio(demo, "Example Wind Energy", seed=3)
    columns = ["id", "cluster", "cluster_name"]
    assert own.documents.select(columns).equals(
        mapped.documents.join(own.documents, "id", "semi").select(columns).sort("id")
    )


def test_flows_have_the_clusters_of_the_map(demo):
    named = set(antecede.map(demo, clusters=5, seed=2).clusters["cluster_name"])
    flowing = antecede.flows(demo, by="cluster", clusters=5, seed=2)
    assert set(flowing.flows["source"]) == named


def test_the_report_keeps_markup_as_text(field, acme, browse, tmp_path):
    acme.save(tmp_path / "acme.html")
    antecede.portfolio(field, MARKUP, clusters=3).save(tmp_path / "hostile.html")
    page, hostile = browse(tmp_path / "acme.html"), browse(tmp_path / "hostile.html")
    assert page.locator("#clusters tbody tr").first.locator("td").all_inner_texts()[1:] == [
        "4",
        "2",
        "1.6\u00d7",
        "3",
        "1",
    ]
    assert "ACME, INC" in page.inner_text("#spellings")
    assert MARKUP in page.inner_text("#competitors") and MARKUP in page.inner_text("#pairs")
    assert hostile.inner_text("h1") == MARKUP
    assert "no trends" in hostile.inner_text(".notice")
    assert page.locator("img, [href^=javascript]").count() + hostile.locator("img").count() == 0


def test_an_owner_with_no_rival(tmp_path):
    alone = antecede.portfolio(planted(tmp_path, many(3, 0, organisations=["Acme"]) + many(3, 1)), "Acme", clusters=2)
    assert alone.clusters["position"].to_list() == ["uncontested", "absent"]
    assert alone.competitors.is_empty() and "No other owner" in alone.html()


def test_which_owner_a_name_means():
    held = {"Nordia Electric LLC": 9, "Nordia Sweden AB": 1, "Delta Air Inc": 3, "Delta Faucet Inc": 2}
    owners = rivals.Owners.of(pl.Series([[name] for name, count in held.items() for _ in range(count)]))
    assert rivals.chosen(owners, ["nordia"], False)[1] == "Nordia Electric LLC"
    with pytest.raises(AntecedeError, match=r"fits 2 owners.*together"):
        rivals.chosen(owners, ["delta"], False)
    joined, name = rivals.chosen(owners, ["delta*", "nordia sweden"], False)
    assert name == "Delta Air Inc and 2 more"
    assert joined.spellings.filter(owner=name)["documents"].sum() == 6


def test_owners_that_are_joined_count_a_shared_family_once(field):
    both = antecede.portfolio(field, ["acme", "borealis"], clusters=3)
    assert both.clusters["families"].sum() == 14
    assert both.competitors["competitor"].to_list() == [MARKUP]


def test_the_command(field, acme, cli, tmp_path):
    command = ["portfolio", field.name, "--clusters", 3, "--owner"]
    shown = cli(*command, "ACME")
    assert "gap" in shown.stdout and "ACME, INC" in shown.stderr
    listed = json.loads(cli(*command, "acme", "--table", "competitors", "--top", 1, "--format", "json").stdout)
    assert [row["competitor"] for row in listed] == ["Borealis AG"]
    assert "closest are: Borealis AG" in cli(*command, "Borealys").stderr
    assert "passes the filters" in cli(*command, "acme", "--must", "irrigation").stderr
    assert "from 1 to 50" in cli(*command, "acme", "--top", 0).stderr
    assert "names an owner" in cli("portfolio", planted(tmp_path, many(3, 0)).name, "--owner", "acme").stderr
    for table in acme.TABLES:
        for suffix in ("csv", "xlsx", "dta", "parquet"):
            acme.save(tmp_path / f"{table}.{suffix}", table)
        assert pl.read_parquet(tmp_path / f"{table}.parquet").equals(acme.table(table))
