from dataclasses import replace

import polars as pl
import pytest
from conftest import DEMO

from antecede import AntecedeError, Corpus, Document, browsing
from antecede.search.together import Together

QUERY = "a pack whose cells sit in a boiling dielectric liquid"


def joined(large, small):
    return Corpus(Together(large.store, small.store), "both")


@pytest.fixture(scope="module")
def split(tmp_path_factory):
    """The demo in two parts that overlap by three records."""
    documents, citations = pl.read_ndjson(DEMO / "documents.jsonl"), pl.read_csv(DEMO / "citations.csv")
    own = documents["id"].is_in(
        documents.filter(pl.col("abstract").is_not_null(), kind="paper")["id"].gather_every(2).implode()
    )
    parts = []
    for rows in (documents.filter(~own), pl.concat([documents.filter(own), documents.head(3)])):
        parts.append(Corpus.open(tmp_path_factory.mktemp("part") / "corpus", create=True))
        parts[-1].add(rows, citations=citations.filter(pl.col("citing").is_in(rows["id"].implode())))
    return parts


def test_two_parts_read_as_the_whole_does(split, demo):
    both = joined(*split)
    assert both.info() == demo.info()
    for options in ({"text": QUERY}, {"text": QUERY, "kind": "paper", "before": "2016"}, {"like": "ZZ1000120A1"}):
        assert (
            both.search(ranking="vector", **options)
            .drop("reasons")
            .equals(demo.search(ranking="vector", **options).drop("reasons"))
        )
    for name in ("ZZ1000120A1", "ZZ1000101A1", *split[1].search(kind="paper", top=5)["id"]):
        assert all(
            map(pl.DataFrame.equals, browsing.links(both, name)[1:], browsing.links(demo, name)[1:], strict=False)
        )
    for ranking in ("keyword", "learned"):
        found, expected = (set(corpus.search(QUERY, ranking=ranking)["id"]) for corpus in (both, demo))
        assert len(found & expected) >= 8


def test_a_word_is_as_rare_in_a_corpus_of_one_document(demo, corpus):
    corpus.add(Document("mine", "Boiling pack", "Cells sit in a boiling dielectric liquid."), defer_vectors=True)
    assert joined(demo, corpus).search(QUERY, ranking="keyword")["id"][0] == "mine"
    assert "mine" in joined(demo, corpus).search(QUERY)["id"].head(3)


def test_one_id_for_two_documents_and_two_models_are_refused(corpus, tmp_path):
    record, other, fp32 = Document("1", "Gear pump"), *(Corpus.open(tmp_path / name, create=True) for name in "ab")
    corpus.add(record, defer_vectors=True)
    other.add(replace(record, title="Valve"), defer_vectors=True)
    fp32.add(record, precision="fp32", defer_vectors=True)
    with pytest.raises(AntecedeError, match="different documents under the id '1'"):
        joined(corpus, other).search("pump")
    with pytest.raises(AntecedeError, match="different models"):
        joined(corpus, fp32).search("pump")
