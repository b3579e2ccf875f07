"""What an encoder is trained and validated on. The graphs are invented."""

from collections import Counter
from datetime import date

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from antecede import Citation, Document
from antecede.documents.categories import Grade, grade
from antecede.errors import CorpusError
from antecede.evaluation.graph import CitationGraph
from antecede.learning.encoder import Recipe
from antecede.learning.encoder.batches import schedule
from antecede.learning.encoder.citing import Citing
from antecede.learning.encoder.triplets import draw_triplets, focal_documents
from antecede.learning.encoder.validation import Validation, split

COLUMNS = {"id": pl.String, "family": pl.String, "subclasses": pl.List(pl.String), "dated": pl.Date, "has_text": bool}


def graph(links, **documents):
    """Links as `source>target:category`. A document is of 2000, class A01B and its own family unless said."""
    edges = [(*link.partition(":")[0].split(">"), link.partition(":")[2] or None) for link in links]
    rows = []
    for name in sorted({*documents, *(end for edge in edges for end in edge[:2])}):
        facts = {"family": name, "classes": ["A01B"], "year": 2010 if name == "f" else 2000} | documents.get(name, {})
        dated = facts["year"] and date(facts["year"], 1, 1)
        rows.append((name, facts["family"], facts["classes"], dated, facts.get("text", True)))
    family = {row[0]: row[1] for row in rows}
    table = pl.DataFrame(edges, dict.fromkeys(("source", "target", "category"), pl.String), orient="row")
    inside = pl.col("source").replace(family) == pl.col("target").replace(family)
    return CitationGraph(
        pl.DataFrame(rows, COLUMNS, orient="row").with_columns(kind=pl.lit("patent"), abstract=pl.col("id").hash()),
        table.with_columns(grade=pl.when(inside).then(Grade.FAMILY.value).otherwise(grade(pl.col("category")))),
    )


def drawn(graph, seed=0):
    citing = Citing(graph)
    fives = draw_triplets(citing, focal_documents(citing), np.random.default_rng(seed))
    return {citing.ids[int(five[0, 0])]: (citing.names(five[:, 1]), citing.names(five[:, 2])) for five in fives}


def ever(graph, places):
    """The negatives of `f` that come up in these places."""
    return {name for seed in range(12) for name in drawn(graph, seed)["f"][1][places]}


def random_graph(seed, size=60, links=200):
    rng = np.random.default_rng(seed)
    documents = {
        f"d{n}": {
            "family": f"F{rng.integers(size * 2)}",
            "classes": [name for name in ("A01B", "G21C") if rng.random() < 0.5],
            "year": int(rng.integers(1990, 2010)),
            "text": rng.random() < 0.9,
        }
        for n in range(size)
    }
    pairs = {tuple(rng.choice(size, 2, replace=False)) for _ in range(links)}
    return graph([f"d{a}>d{b}:{rng.choice(['X', 'Y', 'A', ''])}" for a, b in sorted(pairs)], **documents)


EASY = {"e1": {}, "e2": {}, "e3": {}}
OTHER_CLASS = {"classes": ["G21C"]}


def test_the_five_triplets():
    links = ["f>x:X", "f>y:Y", "f>i:I", "f>px:P,X", "f>a:A", "f>d:D", "f>listed", "x>h1:A", "a>h2", "x>y:X"]
    for seed in range(5):
        positives, negatives = drawn(graph(links, **EASY, h1=OTHER_CLASS, h2=OTHER_CLASS), seed)["f"]
        assert (sorted(positives[:4]), positives[4]) == (["i", "px", "x", "y"], "a")
        assert (sorted(negatives[:3]), sorted(negatives[3:])) == (["e1", "e2", "e3"], ["h1", "h2"])


def test_a_choice_repeats_only_when_all_are_used():
    positives, negatives = drawn(graph(["f>x:X", "f>y:Y", "f>a:A", "x>h"], e1={}, e2={}, h=OTHER_CLASS))["f"]
    assert Counter(positives) == {"x": 2, "y": 2, "a": 1}
    assert (sorted(Counter(negatives[:3]).values()), negatives[3:]) == ([1, 2], ["h", "h"])


def test_an_easy_negative_is_earlier_uncited_and_of_the_class():
    others = {"same_day": {"year": 2010}, "later": {"year": 2011}, "undated": {"year": None}, "far": OTHER_CLASS}
    found = graph(["f>x:X"], **others, **EASY, two={"classes": ["G21C", "A01B"]}, blank={"text": False})
    assert ever(found, slice(5)) == {*EASY, "two"}


def test_no_negative_is_family_of_the_focal_patent_or_of_its_citations():
    kin = {"own": {"family": "f"}, "of_x": {"family": "x"}, "of_blank": {"family": "blank"}, "blank": {"text": False}}
    links = ["f>x:X", "f>blank:X", "f>own:X", "x>own", "x>of_x", "x>of_blank", "x>h"]
    assert ever(graph(links, **kin, **EASY), slice(5)) == {*EASY, "h"}
    assert set(drawn(graph(links, **kin, **EASY))["f"][0]) == {"x"}


def test_without_categories_any_citation_is_a_positive():
    assert sorted(drawn(graph([f"f>c{n}" for n in range(5)], **EASY))["f"][0]) == [f"c{n}" for n in range(5)]
    assert drawn(graph(["f>a:A"], **EASY)) == {}


def test_without_classes_any_earlier_uncited_document_is_an_easy_negative():
    assert ever(graph(["f>x"], f={"classes": []}, e={}, far=OTHER_CLASS, late={"year": 2011}), slice(3)) == {"e", "far"}


@pytest.mark.parametrize("year", [None, 2000])
def test_without_dates_that_differ_any_uncited_document_is_an_easy_negative(year):
    assert ever(graph(["f>x"], **{name: {"year": year} for name in "fxe"}), slice(5)) == {"e"}


def test_without_families_equal_abstracts_are_grouped(corpus):
    cited = "A pump with a long abstract that is certainly more than a placeholder for one."
    documents = [Document(name, name, cited, publication_date="2000") for name in ("cited", "reissue")]
    corpus.add(
        *documents,
        Document("other", "Lamp", publication_date="2000"),
        Document("f", "Valve", publication_date="2010", citations=[Citation("cited")]),
        defer_vectors=True,
    )
    with corpus.store.read() as snapshot:
        assert ever(CitationGraph.of(snapshot), slice(5)) == {"other"}


@settings(max_examples=15)
@given(st.integers(0, 10_000))
def test_triplets_and_masks_obey_the_rules_on_any_graph(seed):
    found = random_graph(seed)
    facts, links = found.documents.rows_by_key("id", named=True, unique=True), set(found.links[:, :2].rows())
    family = {name: row["family"] for name, row in facts.items()}

    def related(focal, other):
        return family[other] in {family[focal], *(family[b] for a, b in links if a == focal)}

    for focal, (positives, negatives) in drawn(found, seed).items():
        assert all((focal, name) in links and family[name] != family[focal] for name in positives)
        assert not any(related(focal, name) or not facts[name]["has_text"] for name in negatives)
    citing = Citing(found)
    rows, names = np.arange(len(citing.ids)), citing.ids.to_list()
    cited, negative = citing.judge(rows, rows)
    assert cited.tolist() == [[(a, b) in links and family[a] != family[b] for b in names] for a in names]
    for a, b in np.argwhere(negative):
        assert not related(names[a], names[b]) and facts[names[b]]["dated"] < facts[names[a]]["dated"]
    assert negative.any()


def test_a_fifth_of_the_citing_families_never_reaches_training():
    found = random_graph(1, 200, 900)
    training, validation = split(found, np.random.default_rng(0))
    family = dict(found.documents.select("id", "family").rows())
    held = {family[validation.ids[place]] for place in validation.queries}
    assert len(held) == round(0.2 * len({family[name] for name in drawn(found)}))
    assert set(training.documents["family"]) == set(family.values()) - held
    assert not held & {family[name] for name in (*training.links["source"], *training.links["target"])}


def test_too_few_citations_says_how_many_are_needed():
    with pytest.raises(CorpusError, match=r"needs 25 families .* there are 2$"):
        split(graph(["f>x", "x>y"]), np.random.default_rng(0))


def test_validation_is_mean_average_precision():
    angles = np.radians([0, 10, 20, 30, 40])
    vectors = np.stack([np.cos(angles), np.sin(angles)], axis=1) * np.arange(1, 6)[:, None]
    relevant, irrelevant = np.array([[0, 1, 0, 0, 1]], bool), np.array([[0, 0, 1, 0, 0]], bool)
    validation = Validation(list("abcde"), np.array([0]), relevant, irrelevant)
    assert validation.score(vectors) == pytest.approx((1 + 2 / 3) / 2)
    assert validation.score(np.ones((5, 2))) == pytest.approx((1 / 2 + 2 / 3) / 2)


def test_contrastive_batches_hold_each_linked_document_once_beside_its_neighbours():
    citing = Citing(random_graph(2, 400, 500))
    batches = schedule(citing, Recipe("contrastive", 1e-4, 1, 16, 1, 0, 64, None, 2000), np.random.default_rng(0))
    assert sorted(np.concatenate(batches)) == sorted({*citing.links["source"], *citing.links["target"]})
    by_chance = len(citing.links) / len(batches)
    assert sum(citing.cites[batch][:, batch].nnz for batch in batches) > 5 * by_chance
