"""Overlap with others' claims, on invented records in which the answer is known."""

import json
from datetime import date

import polars as pl
import pytest

from antecede import Corpus, Document, overlap
from antecede.analysis.claims import standing
from antecede.analysis.claims.products import finely_cut, written_passages
from antecede.analysis.claims.screening import screen
from antecede.analysis.overlap import NOTICE, by_claim
from antecede.errors import CorpusError, InputError
from antecede.progress import unwatched
from antecede.store import EVERYTHING

MARKUP = "<img src=x onerror=alert(1)>"
BROAD = (
    "1. A kettle comprising: a glass vessel for water; an induction coil beneath the vessel; "
    "and a whistle sounded by steam."
)
NARROW = BROAD.replace("; and", "; a magnetic stirrer that dissolves sugar; and")
FEATURES = [
    "The Boilo is a kettle for the home.",
    "Water is held in a container of borosilicate glass.",
    "It is heated by an induction coil in the base, under the container.",
    "When it boils, the steam blows a whistle.",
    "The carton is made of recycled card, and the cord is a metre long.",
]
PRODUCT = " ".join(FEATURES)


@pytest.fixture(scope="module")
def rights(tmp_path_factory):
    corpus = Corpus.open(tmp_path_factory.mktemp("rights") / "rights", create=True)
    recent = {"filing_date": f"{date.today().year - 2}-01-01", "family_id": "F"}
    bicycle = "1. A bicycle comprising: a titanium frame; and two wheels."
    corpus.add(
        [
            Document("US9000001B2", f"Kettle {MARKUP}", "A kettle.", BROAD, organisations=[MARKUP], **recent),
            Document(
                "EP9000001B1", "Kettle", "A kettle.", f"{NARROW}\n2. The kettle of claim 1, with a cord.", **recent
            ),
            Document("US20990000001A1", "Kettle", "A kettle.", BROAD, **recent),
            Document("JP2099000001A", **recent),
            Document(
                "US5000002A",
                "Bicycle",
                "A bicycle.",
                f"{bicycle}\n2-6. (canceled)\n7{BROAD[1:]}",
                filing_date="1990-01-01",
            ),
            Document("US9000003B2", "Bicycle", "A bicycle.", bicycle),
            Document("US9000004B2", "Kettle", PRODUCT, "1-9. (canceled)"),
            Document("doi:10.5555/boilo", "The Boilo", PRODUCT),
        ]
    )
    return corpus


def test_each_member_is_judged_by_its_own_claims(rights):
    found = overlap(rights, PRODUCT)
    assert found.documents.select("status", "rank", "id", "claim", "match", "office", "over_20_years").rows() == [
        ("grant", 1, "US5000002A", 7, "matched", "US", True),
        ("grant", 2, "US9000001B2", 1, "matched", "US", False),
        ("grant", 3, "EP9000001B1", 1, "none", "EP", False),
        ("grant", 4, "US9000003B2", 1, "none", "US", None),
        ("application", 1, "US20990000001A1", 1, "matched", "US", False),
    ]
    narrow = found.documents.row(2, named=True)
    assert (narrow["covered"], narrow["elements"], narrow["weakest_element"]) == (4, 5, "1.c")
    assert found.claims.filter(id="US5000002A")["claim"].to_list() == [7, 1]
    assert (found.about["with_claims"], found.without_claims) == (5, 3)
    assert overlap(rights, PRODUCT, top=1).documents["id"].to_list() == ["US5000002A", "US20990000001A1"]
    assert overlap(rights, PRODUCT, office="EP").documents["id"].to_list() == ["EP9000001B1"]


@pytest.mark.parametrize(("gone", "element"), [(1, "1.a"), (2, "1.b"), (3, "1.c")])
def test_removing_an_element_drops_the_claim(rights, gone, element):
    found = overlap(rights, " ".join(FEATURES[:gone] + FEATURES[gone + 1 :])).documents.filter(id="US9000001B2")
    assert found["weakest_element"].item() == element
    assert found["match"].item() != "matched"


def test_a_feature_that_is_denied_is_not_shown(rights):
    found = overlap(rights, f"{PRODUCT} It has no magnetic stirrer to dissolve sugar.").documents
    assert found.filter(id="EP9000001B1")["match"].item() != "matched"


def test_coverage_is_one_way(rights):
    extras = " ".join(f"Accessory {number} is a woollen cosy in another colour." for number in range(40))
    scores = [overlap(rights, text).documents["score"][0] for text in (PRODUCT, f"{extras}\n\n{PRODUCT}")]
    assert scores[1] == pytest.approx(scores[0], abs=0.02)
    assert overlap(rights, like="EP9000001B1").documents.select("id", "match").rows() == [
        ("US5000002A", "matched"),
        ("US9000003B2", "none"),
    ]


def test_the_screen_finds_a_broad_claim_in_a_patent_about_something_else(rights):
    with rights.engine() as engine:
        found = screen(engine, [PRODUCT], EVERYTHING, ["US9000001B2", "US20990000001A1"], 1, unwatched)
    assert (found.ids, found.with_claims, found.without_claims) == (["US5000002A"], 3, 3)


def test_the_weakest_element_ranks_by_hand():
    scores = {"strong but one": [1.0, 1.0, 0.1], "even": [0.5, 0.6, 0.55]}
    rows = [(name, 1, f"1.{n}", "text", score) for name, own in scores.items() for n, score in enumerate(own)]
    claims = by_claim(pl.DataFrame(rows, ["id", "claim", "element", "element_text", "score"], orient="row"))
    assert claims.select("id", "score", "mean_score", "covered", "elements", "weakest_element", "match").rows() == [
        ("even", 0.5, 0.55, 3, 3, "1.0", "matched"),
        ("strong but one", 0.1, 0.7, 2, 3, "1.2", "none"),
    ]


def test_a_data_sheet_is_read_line_by_line():
    wrapped = "The vessel, which is made of glass and holds two litres of\nWater, is tall. It is round."
    assert finely_cut(written_passages(f"No lid\r\nWhistle\r\n{wrapped}")).select("location", "text").rows() == [
        ("paragraph 1", "No lid"),
        ("paragraph 2", "Whistle"),
        ("paragraph 3", "The vessel, which is made of glass and holds two litres of Water, is tall."),
        ("paragraph 3", "It is round."),
        ("paragraph 3", " ".join(wrapped.split())),
    ]


@pytest.mark.parametrize(
    ("status", "names"),
    [
        (
            "grant",
            "US5957943A US9404371 US6173266B1 USRE36130E EP1000000B1 CN203932741U DE60012345T2 GB1234567A JP5123456B2",
        ),
        (
            "application",
            "US20050228281A1 US20220292377 EP1000000A1 WO2002017792A1 WO2002017792B1 CN103932741A GB2345678A",
        ),
        ("unknown", "EP1000000 my-own-id doi:10.5555/x USH1234H"),
    ],
)
def test_grants_and_applications(status, names):
    assert {name: standing.status(name) for name in names.split()} == dict.fromkeys(names.split(), status)


@pytest.mark.parametrize(
    ("dates", "old"),
    [
        ({"filing_date": date(2004, 2, 28)}, True),
        ({"filing_date": date(2004, 2, 29), "priority_date": date(1999, 1, 1)}, False),
        ({"filing_period": "2004"}, None),
        ({"priority_date": date(2003, 1, 1)}, True),
        ({"priority_date": date(2003, 6, 1)}, None),
        ({"priority_date": date(2005, 1, 1)}, False),
        ({"publication_date": date(2004, 1, 1), "year": 2004}, True),
        ({"publication_date": date(2005, 1, 1), "year": 2005}, None),
        ({"year": 2003}, True),
        ({}, None),
    ],
)
def test_twenty_years(dates, old):
    unknown = {
        f"{event}_{part}": None for event in ("priority", "filing", "publication") for part in ("date", "period")
    }
    assert standing.over_term(unknown | {"year": None} | dates, date(2024, 2, 29)) is old


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({}, InputError, "give one product"),
        ({"text": " ..."}, InputError, "no words"),
        ({"text": PRODUCT, "before": "2010"}, InputError, "no cut-off applies"),
        ({"like": "JP2099000001A"}, InputError, "no text of its own"),
        ({"text": PRODUCT, "kind": "paper"}, CorpusError, "no claims to judge"),
    ],
)
def test_what_is_lacking_is_named(rights, options, error, cause):
    with pytest.raises(error, match=cause):
        overlap(rights, **options)


def test_command_and_report(rights, cli, browse, tmp_path):
    (tmp_path / "boilo.md").write_text(PRODUCT.replace("whistle", f"whistle {MARKUP}"))
    asked = ("overlap", rights.name, "--file", tmp_path / "boilo.md")
    shown = cli(*asked).stdout
    assert shown.index("Grants") < shown.index("EP9000001B1") < shown.index("Applications") < shown.index("US2099")
    assert (shown.count("legal status"), shown.count("filed over 20 years ago")) == (1, 1)
    assert json.loads(cli(*asked, "--format", "json").stdout)[1]["family_members"] == [
        "EP9000001B1",
        "JP2099000001A",
        "US20990000001A1",
    ]
    for suffix in ("csv", "xlsx", "dta", "html"):
        assert cli(*asked, "-o", tmp_path / f"overlap.{suffix}").returncode == 0
    page = browse(tmp_path / "overlap.html")
    assert page.inner_text("body").count(NOTICE) == 1
    assert page.inner_text("#without-claims strong") == "3"
    assert f"Kettle {MARKUP}" in page.inner_text("#grant")
    assert "US20990000001A1" in page.inner_text("#application")
    assert f"whistle {MARKUP}" in page.inner_text("#grant-1")
    assert page.locator("img").count() == 0
