"""The citation graph, on invented records."""

import pytest

from antecede import Citation, Document
from antecede.documents.categories import Grade
from antecede.evaluation.graph import CitationGraph

REPEATED = "A valve seat of sintered steel is pressed into the cylinder head and cooled from behind."


def graph_of(corpus, documents):
    corpus.add(documents, defer_vectors=True)
    with corpus.store.read() as snapshot:
        return CitationGraph.of(snapshot)


def test_links_are_graded_and_an_ampersand_is_settled(corpus):
    cited = {
        "own": ("f", "&", Grade.FAMILY, "&"),
        "x": ("g", "P,X", Grade.X, "P,X"),
        "x-sibling": ("g", "&", Grade.X, "P,X"),
        "x-background": ("g", "A", Grade.CITED, "A"),
        "i": (None, "I", Grade.X, "I"),
        "y": ("h", "AY", Grade.Y, "AY"),
        "y-sibling": ("h", "&", Grade.Y, "AY"),
        "orphan": ("k", "&", Grade.CITED, "&"),
        "bare": (None, None, Grade.CITED, None),
    }
    citations = [*(Citation(name, row[1]) for name, row in cited.items()), Citation("outside", "X"), Citation("q")]
    documents = [Document(name, title=name, family_id=row[0]) for name, row in cited.items()]
    other = Document("r", title="r", citations=[Citation("x-sibling", "&")])
    graph = graph_of(corpus, [Document("q", title="q", family_id="f", citations=citations), other, *documents])
    expected = sorted(("q", name, *row[2:]) for name, row in cited.items())
    assert graph.links.rows() == [*expected, ("r", "x-sibling", Grade.CITED, "&")]


@pytest.fixture
def relatives(corpus):
    return graph_of(
        corpus,
        [
            Document("a", abstract=REPEATED, family_id="7", classifications=["G21C19/28", "G21D1/00"]),
            Document("b", title="Translated", family_id="7", citations=[Citation("7")]),
            Document("c", abstract=REPEATED.upper()),
            Document("continuation", abstract=REPEATED, family_id="8"),
            Document("7", title="Pump", abstract="No abstract.", citations=[Citation("a"), Citation("d")]),
            Document("d", title="Lamp", abstract="No abstract."),
            Document("EP1000001A1", title="Application"),
            Document("EP1000001B1", title="Grant"),
            Document("empty"),
        ],
    )


def test_families(relatives):
    families = sorted(relatives.documents.group_by("family").agg("id")["id"].to_list())
    assert families == [["7"], ["EP1000001A1", "EP1000001B1"], ["a", "b", "c"], ["continuation"], ["d"], ["empty"]]
    rows = relatives.documents.rows_by_key("id", named=True, unique=True)
    assert (rows["a"]["subclasses"], rows["d"]["subclasses"]) == (["G21C", "G21D"], [])
    assert [name for name, row in rows.items() if not row["has_text"]] == ["empty"]


def test_holding_out_takes_the_family_its_repeated_abstracts_and_their_links(relatives):
    rest = relatives.without(["b"])
    assert rest.documents["id"].to_list() == ["7", "EP1000001A1", "EP1000001B1", "d", "empty"]
    assert rest.links.select("source", "target").rows() == [("7", "d")]
    assert relatives.without([]).links.equals(relatives.links)
