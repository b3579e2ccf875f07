import json
import math
import shutil

import numpy as np
import polars as pl
import pytest

import antecede
from antecede import Corpus, Document
from antecede.analysis import provenance, twin_confidence, twin_evidence
from antecede.analysis.same_people import shared_people
from antecede.errors import CorpusError, InputError

SIZE = 60


@pytest.fixture(scope="module")
def real(shared, tmp_path_factory):
    """Real patents, of which every other one has its paper, among as many papers."""
    folder = shared / "data" / "pap2pat"
    pairs = pl.read_parquet(folder / "pairs.parquet").sort("patent").sample(SIZE * 3 // 2, seed=5, shuffle=True)
    ids = pl.concat([pairs["patent"].head(SIZE), pairs["paper"].tail(SIZE)])
    corpus = Corpus.open(tmp_path_factory.mktemp("twins") / "corpus", create=True)
    corpus.add(pl.read_parquet(folder / "documents.parquet").filter(pl.col("id").is_in(ids.implode())))
    return corpus, set(pairs.select("patent", "paper").slice(SIZE // 2, SIZE // 2).rows())


def test_twins_are_found_and_other_patents_have_no_match(real):
    corpus, truth = real
    found = antecede.twins(corpus)
    pairs = set(found.select("patent", "paper").rows())
    assert len(pairs & truth) >= 28 and len(pairs - truth) <= 1
    assert found["confidence"].is_sorted(descending=True)
    assert provenance.record_of(found)["twinned_share"] == pytest.approx(0.5, abs=0.08)


def test_every_patent_can_have_its_best_papers(real, monkeypatch):
    corpus, truth = real
    found = antecede.twins(corpus, min_confidence=0, top=3)
    assert found["rank"].to_list() == [1, 2, 3] * SIZE
    assert truth <= set(found.filter(rank=1).select("patent", "paper").rows())
    assert found.group_by("patent").agg(pl.col("confidence").sum())["confidence"].max() <= 1 + 1e-9
    monkeypatch.setattr(twin_evidence, "PATENTS_PER_READ", 25)
    in_parts = antecede.twins(corpus, min_confidence=0, top=3)
    np.testing.assert_allclose(in_parts["confidence"], found["confidence"], atol=1e-5)


def test_names_count_and_a_preprint_is_no_rival(real, tmp_path):
    corpus = Corpus.open(shutil.copytree(real[0].name, tmp_path / "copy"))
    before = antecede.twins(corpus)
    sure, (weak, other) = before.row(0, named=True), before.tail(2).rows(named=True)
    article = corpus.show(sure["paper"]).row(0, named=True)
    corpus.add(
        Document("doi:10.1101/1", article["title"], article["abstract"] + " A preprint.", year=article["year"]),
        Document(weak["patent"], inventors=["MÜLLER ANNA [DE]"], organisations=["Acme"]),
        Document(weak["paper"], authors=["A. Muller", "B. Okafor"]),
        Document(other["patent"], inventors=["Jo Dahl"]),
        Document(other["paper"], authors=["B. Okafor"]),
    )
    after = antecede.twins(corpus, min_confidence=0).rows_by_key("patent", named=True, unique=True)
    assert after[sure["patent"]]["confidence"] > 0.99
    assert [after[one["patent"]]["shared_people"] for one in (weak, other, sure)] == [["MÜLLER ANNA [DE]"], [], None]
    assert after[weak["patent"]]["confidence"] > weak["confidence"]
    assert after[other["patent"]]["confidence"] < other["confidence"]
    assert antecede.twins(corpus, owner="acme")["patent"].to_list() == [weak["patent"]]


def test_a_tiny_corpus_from_the_command_line(corpus, cli, tmp_path):
    abstract = "A hive is warmed in winter by a heated mat beneath it, so that the honeybee colony survives hard frost."
    corpus.add(
        Document("US9000001B2", "[bold]Heated beehive", abstract, priority_date="2019-01-01", filing_date="2020-01-01"),
        Document("US9000002B2", "Gearbox", "A planetary gearbox has a ring gear and a carrier for three pinions."),
        Document("doi:10.1000/a", "Heating a beehive in winter", abstract, publication_date="2019-07-02"),
        Document("doi:10.1000/b", "Sparse attention", "A transformer predicts the contacts of protein residues."),
        Document("doi:10.1000/c", "Tides", "Satellite altimetry shows how internal tides lose their energy."),
    )
    [pair] = json.loads(cli("twins", corpus.name, "--format", "json").stdout)
    assert (pair["patent"], pair["paper"]) == ("US9000001B2", "doi:10.1000/a")
    assert pair["years_apart"] == pytest.approx(182 / 365.25)
    shown = cli("twins", corpus.name)
    assert "[bold]Heated beehive" in shown.stdout and "0.5 years after" in shown.stdout
    assert "1 of 2 patents have a match among 3 papers" in shown.stderr
    for suffix in ("csv", "dta", "xlsx", "parquet"):
        assert cli("twins", corpus.name, "--min-confidence", 0, "-o", tmp_path / f"pairs.{suffix}").returncode == 0
    assert provenance.record_of(tmp_path / "pairs.parquet")["job"] == "twins"


def test_it_says_what_it_lacks(corpus):
    corpus.add(Document("US9000001B2", "Pump"))
    with pytest.raises(CorpusError, match="no paper"):
        antecede.twins(corpus)
    corpus.add(Document("doi:10.1000/a", "Pumps"), defer_vectors=True)
    with pytest.raises(CorpusError, match="no vectors"):
        antecede.twins(corpus)
    for options in ({"min_confidence": 50}, {"min_confidence": math.nan}, {"top": 0}, {"kind": "paper"}):
        with pytest.raises(InputError):
            antecede.twins(corpus, **options)


def test_confidence_by_hand():
    # Odds of 6 and 2 against 1 where half have a twin; where a fifth do, they are a quarter of that: 1.5, 0.5 and 1.
    rows = twin_confidence.with_odds(pl.DataFrame({"patent": ["a", "a"], "x": [6.0, 2.0]}), pl.col("x").log())
    assert rows.select(twin_confidence.confidence(0.2)).to_series().to_list() == pytest.approx([1.5 / 3, 0.5 / 3])


def test_the_share_with_a_twin_is_recovered():
    # Three certain twins and two certain singles, with the one and four that are assumed.
    assert twin_confidence.twinned_share(pl.Series([99.0] * 3 + [-99.0] * 2)) == pytest.approx(4 / 10)
    random = np.random.default_rng(0)
    scores = random.normal(size=50_000) + 2 * (random.random(50_000) < 0.05)
    assert twin_confidence.twinned_share(pl.Series(2 * scores - 2)) == pytest.approx(0.05, abs=0.005)


def test_features_by_hand():
    found = twin_evidence.with_features(
        pl.DataFrame(
            {
                "patent": "a",
                "centred": [0.8, 0.5, 0.3, 0.1],
                "words": [0.1, 0.6, 0.4, 0.3],
                "titles": 0.0,
                "years_apart": [0.0, -2.5, None, None],
                "shared_people": [["Ann Lee"], [], None, None],
            }
        )
    )
    assert found["meaning"][0] == pytest.approx((0.8 - 0.2) / (1 - 0.2))
    assert found["usual_words"][0] == pytest.approx(0.2)
    # The dates fit by 1.02 and 0.27.
    assert found["other_evidence"].exp().to_list() == pytest.approx([1.02 / 0.645 * 10, 0.27 / 0.645 / 20, 1, 1])


@pytest.mark.parametrize(
    ("inventor", "author", "same"),
    [
        ("SMITH JOHN A [US]", "John Smith", True),
        ("Smith, John", "Smith JA", True),
        ("José García-López", "Garcia Lopez, Jose", True),
        ("WANG XIAOMING", "Xiao-Ming Wang", True),
        ("LI YU", "Yu Li", True),
        ("John Smith Jr.", "J. Smith", True),
        ("John Smith", "Jane Smith", False),
        ("John Smith", "John Stevens", False),
        ("John Smith", "K. Smith", False),
        ("John A. Smith", "Karl A. Jones", False),
        ("王小明", "Xiaoming Wang", None),
    ],
)
def test_names_as_sources_write_them(inventor, author, same):
    assert shared_people([inventor], [author]) == {True: [inventor], False: [], None: None}[same]
