"""Claim charts, on invented records in which the answer is known."""

import csv
import io
import json

import numpy as np
import polars as pl
import pytest

from antecede import Corpus, Document, chart
from antecede.analysis.chart import ranked
from antecede.analysis.claims import matching, terms
from antecede.analysis.provenance import record_of
from antecede.documents.claim_elements import Element
from antecede.encoder import remembered
from antecede.errors import InputError
from antecede.search.words import Rarity

MARKUP = "<img src=x onerror=alert(1)>"
CLAIMS = """1-3. (canceled)
4. A kettle comprising: a glass vessel for water; an induction coil beneath the vessel; and a whistle sounded by steam.
5. The kettle of claim 4, further comprising a radio transmitter that reports the temperature to a phone.
6. The kettle of claim 5, wherein a magnetic stirrer dissolves sugar cubes."""
GLASS, COIL = "The kettle holds water in a vessel of glass.", "An induction coil lies beneath the vessel."
WHISTLE, RADIO = "Steam sounds a whistle.", "A radio transmitter reports the temperature to the owner's phone."
FILLER = "".join(f"[{n:04}] The carton is folded from sheet number {n} of the packing line.\n" for n in range(1, 41))


def patent(name, abstract, published="2001-01-01", **fields):
    return Document(name, fields.pop("title", "Kettle"), abstract, publication_date=published, **fields)


@pytest.fixture(scope="module")
def kettles(tmp_path_factory):
    corpus = Corpus.open(tmp_path_factory.mktemp("kettles") / "kitchen", create=True)
    everything = f"{GLASS} {COIL} {WHISTLE} {RADIO}"
    dates = {"priority_date": "2010-01-01", "filing_date": "2010-12-01"}
    corpus.add(
        [
            patent("ZZ1000001A1", everything, "2011-07-01", claims=CLAIMS, family_id="own", **dates),
            patent("ZZ1000002A1", everything, "2009-01-01", family_id="own"),
            patent(
                "ZZ1000003A1",
                GLASS,
                claims=f"1. (canceled)\n2. A pot. {COIL}",
                description=f"{FILLER}[0041] {WHISTLE}",
                title=f"Kettle {MARKUP}",
                organisations=[MARKUP],
            ),
            patent("ZZ1000004A1", f"{RADIO} {MARKUP}", title="Oven", url="javascript:alert(1)"),
            patent("ZZ1000005A1", f"{everything} It is tall.", "2011-03-01", priority_date="2009-09-01"),
            Document("doi:10.5555/kettle", "A kettle", f"{everything} We tested it.", publication_date="2010-06-01"),
            patent(
                "ZZ1000006A1",
                f"{everything} A magnetic stirrer dissolves sugar cubes.",
                "2015-01-01",
                priority_date="2013-01-01",
                family_id="lent",
            ),
            patent("JP2000000007A", None, title=None, family_id="lent"),
            patent("ZZ1000008A1", "A bicycle frame is welded from tubes of titanium.", title="Bicycle frame"),
        ]
    )
    return corpus


def test_one_reference_covers_the_first_live_claim_and_is_quoted_with_locations(kettles):
    found = chart(kettles, like="ZZ1000001A1")
    assert found.about["claim"] == 4
    assert found.about["cutoff"] == "2010-01-01, the priority date of ZZ1000001A1"
    assert (found.singles, found.uncovered, len(found.pairs)) == (["ZZ1000003A1"], [], 0)
    assert found.cells.filter(id="ZZ1000003A1").select("element", "location", "passage").rows()[1:] == [
        ("4.a", "abstract", GLASS),
        ("4.b", "claim 2", f"A pot. {COIL}"),
        ("4.c", "paragraph [0041]", WHISTLE),
    ]
    assert not {"ZZ1000001A1", "ZZ1000002A1", "ZZ1000008A1"} & set(found.references["id"])


def test_a_pair_covers_a_dependent_claim_and_late_documents_stand_apart(kettles):
    found = chart(kettles, like="ZZ1000001A1", claim=5)
    assert found.elements["element"].to_list() == ["4.pre", "4.a", "4.b", "4.c", "5.a"]
    assert found.singles == []
    assert found.pairs.select("first", "second").rows() == [("ZZ1000003A1", "ZZ1000004A1")]
    rows = found.references.select("id", "timing", "category", "covered").rows()
    assert rows[:2] == [("ZZ1000003A1", "prior", "Y", 4), ("ZZ1000004A1", "prior", "Y", 1)]
    assert set(rows[2:]) == {("ZZ1000005A1", "E", "X", 5), ("doi:10.5555/kettle", "P", "X", 5)}
    assert found.cells.filter(id="ZZ1000004A1", element="4.c").select("match", "passage").rows() == [("none", None)]


def test_borrowed_text_covers_nothing(kettles):
    assert "JP2000000007A" in kettles.search("kettle with a magnetic stirrer", before="2010")["id"]
    found = chart(kettles, like="ZZ1000001A1", claim=6)
    assert found.uncovered == ["6.a"]
    assert "JP2000000007A" not in found.html()
    assert chart(kettles, like="ZZ1000001A1", claim=6, any_date=True).singles == ["ZZ1000006A1"]


def test_filters_hold_even_when_nothing_passes(kettles):
    found = chart(kettles, CLAIMS, before="2005", without="induction")
    assert found.uncovered == ["4.pre", "4.a", "4.b", "4.c"]
    empty = chart(kettles, CLAIMS, office=["EP", "US"])
    assert (len(empty.chart), len(empty.uncovered), empty.about["filters"]) == (0, 4, "office EP or US")
    assert "No prior art that passes the filters" in empty.html()


@pytest.mark.parametrize(
    "draft",
    [
        CLAIMS,
        f"# Kettle\n\n1. Background\n\nKettles are slow.\n\n## Claims\n\n{CLAIMS}\n\n## Abstract\n\nA bicycle.",
        f"Notes on the kettle\n\nIt boils fast. It is quiet.\n\n{CLAIMS}",
        "A kettle comprising:\n  a glass vessel for water;\n  an induction coil beneath the vessel; and\n"
        "  a whistle sounded by steam.",
    ],
)
def test_drafts_as_people_write_them(kettles, tmp_path, draft):
    (tmp_path / "draft.txt").write_text(draft, "utf-16", newline="\r\n")
    found = chart(kettles, file=tmp_path / "draft.txt", before="2005")
    assert found.elements["element_text"].to_list() == [
        "A kettle comprising",
        "a glass vessel for water",
        "an induction coil beneath the vessel",
        "a whistle sounded by steam",
    ]
    assert found.singles == ["ZZ1000003A1"]


def test_a_draft_leaves_no_vector_behind(kettles):
    secret = "a lid of unpublished amber"
    chart(kettles, f"1. A kettle comprising: {secret}; and a spout.")
    with kettles.engine() as engine:
        model = matching.Model.of(engine.snapshot.settings)
    assert set(remembered.recall(model, [secret, GLASS])) == {GLASS}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "give one source"),
        ({"like": "ZZ1000008A1"}, "ZZ1000008A1 has no claims"),
        ({"like": "ZZ1000001A1", "claim": 2}, "no claim 2, or it is cancelled; its claims are 4-6"),
        ({"text": "We boil water quickly. It is a kettle having a coil."}, "has no claims"),
        ({"text": "1. A kettle comprising: " + "a lid; " * 300}, "the limit is 200"),
        ({"text": CLAIMS, "top": 0}, "top must be"),
    ],
)
def test_what_is_lacking_is_named(kettles, options, cause):
    with pytest.raises(InputError, match=cause):
        chart(kettles, **options)


def test_ranking_by_hand():
    scores = {
        ("x", "prior", "1"): [0.6, 0.5, 0.7],
        ("a", "prior", "2"): [0.9, 0.9, 0.3],
        ("b", "unverified", "3"): [0.1, 0.1, 0.55],
        ("c", "prior", "4"): [0.8, 0.7, 0.0],
        ("nothing", "prior", "5"): [0.39, 0.1, 0.1],
        ("late", "E", "6"): [0.1, 0.1, 0.99],
        ("late twin", "E", "2"): [0.9, 0.9, 0.3],
    }
    rows = [(*names, None, place, score) for names, own in scores.items() for place, score in enumerate(own)]
    cells = pl.DataFrame(rows, ["id", "timing", "family_key", "date_note", "place", "score"], orient="row")
    references, pairs = ranked(cells, 10)
    assert references.select("id", "category", "covered", "score").rows() == [
        ("x", "X", 3, 0.6),
        ("a", "Y", 2, 0.7),
        ("c", "Y", 2, 0.5),
        ("b", "Y", 1, 0.25),
        ("late", None, 1, 0.397),
    ]
    assert pairs.rows() == [("a", "b", 0.55, 0.783), ("c", "b", 0.55, 0.683)]
    assert ranked(cells, 3)[0]["id"].to_list() == ["x", "a", "b", "late"]


def word_shares(claim, passages):
    elements = [Element(f"1.{place}", text, 0) for place, text in enumerate(claim)]
    return terms.shares(claim, terms.needs_of(elements, Rarity([])), passages).toarray()


def test_score_by_hand():
    # All words are equally rare. In the second element "whistle" and "steam" lead (2 each), and "lid" is known (0.35).
    shares = word_shares(["a lid (3)", "a whistle for steam in said lid"], ["Whistles and lids.", "A cap."])
    assert shares == pytest.approx(np.array([[1, 0.75], [2.35 / 4.35, 0.75 * 0.35 / 4.35]]))
    element, passage, centre = np.array([[1.0, 0]]), np.array([[0.8, 0.6]]), np.array([0.5, 0.5])
    assert matching.meaning(element, passage, centre) == pytest.approx((0.8 - 0.6) / (1 - 0.6))
    assert matching.score(np.array([0.25, 1]), np.array([0.5, 0])) == pytest.approx([0.4, 0.55])


@pytest.mark.parametrize(
    ("element", "passage", "share"),
    [
        ("a hair dryer", "This hairdryer is light.", 1),
        ("a hairdryer", "This hair drier is light.", 1),
        ("an aluminum fiber", "Aluminium fibres.", 1),
        ("a heater", "It has no heater.", -1),
        ("a heater", "It does not use an electric heater.", -1),
        ("a heater", "It has no fan, but a heater.", 1),
        ("water free of salt", "The water has no salt.", 3 / 5),
        ("CD4", "CD8", 0),
        ("a sugar selected from the group consisting of glucose, fructose and lactose", "The sugar is lactose.", 1),
        ("at least one of a cord and a lever", "A lever.", 1),
        ("a cord and a lever", "A lever.", 0.5),
    ],
)
def test_words_that_count(element, passage, share):
    assert word_shares([element], [passage]) == pytest.approx(share)


def test_lacking_words_are_named():
    assert terms.lacking("An axial impeller.", "a centrifugal fan (4) mounted axially") == ["centrifugal"]


def test_command(kettles, cli, tmp_path):
    asked = ("chart", kettles.name, "--like", "ZZ1000001A1", "--claim", 6)
    shown = cli(*asked).stdout
    assert "Elements that no prior art covers: 6.a" in shown
    assert shown.index("ZZ1000004A1  ") < shown.index("categories E and P") < shown.index("ZZ1000005A1")
    as_json = cli(*asked, "--format", "json")
    rows = json.loads(as_json.stdout)
    assert "Cut-off: published before 2010-01-01" in as_json.stderr
    assert len(rows) == 4 * 6 == len(list(csv.DictReader(io.StringIO(cli(*asked, "--format", "csv").stdout))))
    for suffix in ("parquet", "xlsx", "dta"):
        assert cli(*asked, "-o", tmp_path / f"chart.{suffix}").returncode == 0
    assert pl.read_parquet(tmp_path / "chart.parquet")["passage"].to_list() == [row["passage"] for row in rows]
    assert record_of(tmp_path / "chart.parquet")["claim"] == 6


def test_report(kettles, cli, browse, tmp_path):
    cli("chart", kettles.name, "--like", "ZZ1000001A1", "--claim", 5, "--after", "1990", "-o", tmp_path / "chart.html")
    page = browse(tmp_path / "chart.html")
    header = page.inner_text("header")
    assert all(fact in header for fact in ("before 2010-01-01", "kitchen, 9 documents", "published from 1990"))
    assert "R1 ZZ1000003A1 + R2 ZZ1000004A1" in page.inner_text("#pairs")
    prior, late = page.inner_text("#prior-art"), page.inner_text("#late")
    assert all(said in prior for said in (f"Kettle {MARKUP}", "paragraph [0041]", "No passage matched"))
    assert "ZZ1000005A1" in late
    assert "ZZ1000005A1" not in prior
    assert page.locator("img, a[href^=javascript]").count() == 0
