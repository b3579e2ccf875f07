"""Graded triplets, on invented graphs."""

from collections import Counter

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from antecede.documents.categories import Grade
from antecede.errors import CorpusError
from antecede.evaluation.graph import CitationGraph
from antecede.learning.triplets import draw_triplets


def drawn(documents, links, count):
    """`documents` gives each id's family and subclasses."""
    schema = {"id": pl.String, "family": pl.String, "subclasses": pl.List(pl.String)}
    graph = CitationGraph(
        pl.DataFrame([(name, *row) for name, row in documents.items()], schema, orient="row"),
        pl.DataFrame(links, {"source": pl.String, "target": pl.String, "grade": pl.Int8}, orient="row"),
    )
    ids = graph.documents["id"].reverse()
    return Counter(map(tuple, ids.to_numpy()[draw_triplets(graph, ids, count, np.random.default_rng(0))]))


def test_the_chance_of_each_triplet():
    documents = {name: (name, ["G21C"]) for name in ("q", "r", "x", "y", "a")}
    documents |= {"own": ("q", []), "uncited-own": ("q", ["G21C"]), "x-sibling": ("x", ["G21C"]), "far": ("far", [])}
    documents |= {"r": ("r", ["A01B"]), "near": ("near", ["H01L", "G21C"]), "farm": ("farm", ["A01B"])}
    grades = {"own": Grade.FAMILY, "x": Grade.X, "y": Grade.Y, "a": Grade.CITED}
    links = [*(("q", name, grade.value) for name, grade in grades.items()), ("r", "x", 1)]
    expected = {
        **{("q", "own", negative): 1 / 24 for negative in "xya"},
        **{("q", "x", negative): 1 / 16 for negative in "ya"},
        ("q", "y", "a"): 1 / 8,
        ("q", "a", "near"): 1 / 8,
        ("r", "x", "farm"): 1 / 2,
    }
    shares = {triplet: times / 100_000 for triplet, times in drawn(documents, links, 100_000).items()}
    assert shares == pytest.approx(expected, abs=0.005)


def test_the_one_uncited_document_of_a_subclass_is_always_found():
    documents = {f"d{n}": (f"d{n}", ["G21C"] * (n < 100)) for n in range(200)}
    links = [("d0", f"d{n}", 1) for n in range(1, 99)]
    assert {negative for *_, negative in drawn(documents, links, 2_000)} == {"d99"}


@settings(max_examples=60)
@given(
    st.lists(st.tuples(st.sampled_from("fghij"), st.lists(st.sampled_from("AB"), unique=True)), min_size=6, max_size=6),
    st.dictionaries(st.permutations("012345").map(lambda ids: tuple(ids[:2])), st.integers(1, 3), max_size=9),
)
def test_exactly_the_allowed_triplets_are_drawn(rows, grades):
    documents, allowed = dict(zip("012345", rows, strict=True)), set()
    for (anchor, positive), grade in grades.items():
        family, subclasses = documents[anchor]
        barred = {family} | {documents[cited][0] for citing, cited in grades if documents[citing][0] == family}
        uncited = [name for name in documents if documents[name][0] not in barred]
        lower = [cited for (citing, cited), other in grades.items() if citing == anchor and other < grade]
        near = [name for name in uncited if set(documents[name][1]) & set(subclasses)]
        allowed |= {(anchor, positive, negative) for negative in lower or near or uncited}
    links = [(*pair, grade) for pair, grade in grades.items()]
    if allowed:
        found = drawn(documents, links, 3_000)
        assert (set(found), found.total()) == (allowed, 3_000)
    else:
        with pytest.raises(CorpusError, match="nothing to learn from"):
            drawn(documents, links, 10)
