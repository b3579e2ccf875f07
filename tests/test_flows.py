import random
from collections import Counter

import numpy as np
import polars as pl
import pytest
from placed import paired

import antecede
from antecede import Citation, Document
from antecede.analysis.provenance import record_of
from antecede.analysis.sankey import Sankey
from antecede.errors import CorpusError, InputError

MARKUP = '<img src=x onerror="alert(1)">'


def patent(name, year, owners, cites=(), **more):
    more = {"title": f"about {name}", "kind": "patent", "filing_date": str(year)} | more
    return Document(name, organisations=owners, citations=[Citation(cited) for cited in cites], **more)


def at(degrees):
    return [np.cos(np.radians(degrees)), np.sin(np.radians(degrees))]


def cells(result, *names):
    return {(source, target): tuple(rest) for source, target, *rest in result.flows["source", "target", *names].rows()}


@pytest.fixture(scope="module")
def worked(tmp_path_factory):
    paper = Document("doi:10.1000/p", "about science", kind="paper", year=2000, organisations=["Uni"])
    documents = [
        (paper, at(90)),
        (patent("a1", 2000, ["Acme Inc"], family_id="A"), at(0)),
        (patent("a2", 2001, [], ["a1"], family_id="A"), at(1)),
        (patent("b1", 2002, ["Bolt"], ["a1", "a2", paper.id, "doi:10.1000/out", "US7650331B1"], family_id="B"), at(20)),
        (patent("b2", 2003, ["BOLT LTD"], ["a2", "b1", "doi:10.1000/out"], family_id="B"), at(21)),
        (patent("joint", 2004, ["ACME", "Bolt"], ["a2", "b2"]), at(80)),
        (patent("nobody", 2005, [], ["joint", "npl:a catalogue"]), at(40)),
    ]
    return paired(tmp_path_factory.mktemp("worked"), documents)


def test_owners_by_hand(worked):
    result = antecede.flows(worked, neighbours=1)
    # Four links have owners: A to B, the paper to B, and A and B to the joint patent. Bolt takes 3, and Acme 1.
    assert cells(result, "citations", "citations_share", "citations_lift") == {
        ("Acme Inc", "Bolt"): pytest.approx((1.5, 0.5, 1)),
        ("Uni", "Bolt"): pytest.approx((1, 1 / 3, 4 / 3)),
        ("Bolt", "Bolt"): pytest.approx((0.5, 1 / 6, 2 / 3)),
        ("Acme Inc", "Acme Inc"): (0.5, 0.5, 1),
        ("Bolt", "Acme Inc"): (0.5, 0.5, 2),
        ("Uni", "Acme Inc"): (0, 0, 0),
    }
    similar = {ends: values for ends, values in cells(result, "similarity", "mean_cosine").items() if values[0]}
    assert similar == {
        ("Acme Inc", "Bolt"): pytest.approx((1, at(19)[0])),
        ("Uni", "Bolt"): pytest.approx((0.5, at(10)[0])),
        ("Uni", "Acme Inc"): pytest.approx((0.5, at(10)[0])),
    }
    assert result.totals.filter(evidence="citations").drop("evidence").rows() == [
        ("Bolt", 0.5, 2.5, 0.5, -2, pytest.approx(1 / 6)),
        ("Acme Inc", 1.5, 0.5, 0.5, 1, 0.5),
        ("Uni", 1, 0, 0, 1, None),
    ]
    by_year = result.years.filter(evidence="citations", source="Acme Inc", target="Bolt")
    assert by_year["year", "links"].rows() == [(2002, 1), (2004, 0.5)]
    assert (result.about["links_by_citations"], result.about["unattributed_by_citations"]) == (5, 1)


def test_science_counts_cited_papers_that_are_not_held(worked):
    result = antecede.flows(worked, by="kind", neighbours=1)
    assert cells(result, "citations", "similarity") == {("patent", "patent"): (5, 2), ("paper", "patent"): (2, 1)}
    assert result.about["unattributed_by_citations"] == 1


def test_filters_and_focus(worked):
    assert cells(antecede.flows(worked, evidence="citations", must="b1"), "citations", "similarity") == {
        ("Acme Inc", "Bolt"): (1, None),
        ("Uni", "Bolt"): (1, None),
    }
    assert "Uni" not in antecede.flows(worked, kind="patent", within=True).totals["name"]
    whole = antecede.flows(worked).flows
    focused = antecede.flows(worked, focus="uni")
    assert focused.flows.equals(whole.filter(source="Uni"))
    assert 'title="Acme Inc → Bolt"' in focused.html()  # a blank cell of the matrix would say that there is none


@pytest.mark.parametrize("seed", range(2))
def test_agrees_with_every_pair_worked_out(tmp_path, seed):
    draw, numbers = random.Random(seed), range(60)
    year, family = [draw.randrange(2000, 2008) for _ in numbers], [draw.randrange(35) for _ in numbers]
    owners = [draw.sample(["Ant", "Bee", "Cat", "Dog"], draw.randint(1, 2)) for _ in numbers]
    cites = [draw.sample(numbers, 4) for _ in numbers]
    vectors = np.random.default_rng(seed).normal(size=(60, 5))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    documents = [
        (patent(f"n{n:02}", year[n], owners[n], [f"n{c:02}" for c in cites[n]], family_id=str(family[n])), vectors[n])
        for n in numbers
    ]
    order = sorted(numbers, key=year.__getitem__)
    links = {"citations": {}, "similarity": {}}
    for n in order:
        for other in (other for other in order if other in cites[n] and family[other] != family[n]):
            links["citations"].setdefault((family[other], family[n]), (other, n))
        if n == next(first for first in order if family[first] == family[n]):
            best = {}
            for other in sorted(numbers, key=lambda other, n=n: -vectors[other] @ vectors[n]):
                if year[other] < year[n] and len(best) < 3:
                    best.setdefault((family[other], family[n]), (other, n))
            links["similarity"] |= best
    result = antecede.flows(paired(tmp_path, documents), neighbours=3)
    for name, found in links.items():
        expected = Counter()
        for source, target in found.values():
            pairs = [(a, b) for a in owners[source] for b in owners[target]]
            expected.update(dict.fromkeys(pairs, 1 / len(pairs)))
        assert {ends: weight for ends, (weight,) in cells(result, name).items() if weight} == pytest.approx(expected)


def test_an_identical_text_is_no_source_and_silence_is_not_zero(tmp_path):
    text = {"title": None, "abstract": "A pump with a rotor. " * 9}
    documents = [
        (patent("first", 2000, ["Acme"], **text), at(0)),
        (patent("other", 2000, ["Cog"]), at(50)),
        (patent("copy", 2001, ["Bolt"], ["first", "other"], **text), at(0)),
        (patent("silent", 2002, ["Dyn"]), at(10)),
    ]
    assert cells(antecede.flows(paired(tmp_path, documents)), "citations", "similarity") == {
        ("Cog", "Bolt"): (1, None),
        ("Acme", "Dyn"): (None, 1),
        ("Cog", "Dyn"): (None, 1),
    }


def test_what_is_lacking_is_named(corpus, worked, caplog):
    corpus.add([Document("a", "pump", kind="patent"), Document("b", "valve", kind="patent")], defer_vectors=True)
    with pytest.raises(CorpusError, match="no document names an owner"):
        antecede.flows(corpus)
    with pytest.raises(CorpusError, match="no vectors"):
        antecede.flows(corpus, by="cluster")
    corpus.add([Document("a", organisations=["Acme"]), Document("b", organisations=["Bolt"])], defer_vectors=True)
    with pytest.raises(CorpusError, match=r"has no citations.*needs dates"):
        antecede.flows(corpus)
    corpus.add([Document("b", citations=[Citation("a")])], defer_vectors=True)
    undated = antecede.flows(corpus)
    assert cells(undated, "citations", "similarity") == {("Acme", "Bolt"): (1, None)}
    assert undated.years is None
    assert "no flows by similarity: this needs dates" in caplog.text
    assert "no flows by similarity: this needs dates" in undated.html()
    corpus.add([Document("a", filing_date="2000"), Document("b", filing_date="2001")], defer_vectors=True)
    with pytest.raises(CorpusError, match="2 documents have no vectors"):
        antecede.flows(corpus, evidence="similarity")
    with pytest.raises(CorpusError, match="only one side"):
        antecede.flows(worked, by="kind", evidence="similarity", kind="patent", within=True)
    for wrong in ({"by": "x"}, {"evidence": "x"}, {"neighbours": 0}, {"top": 99}, {"focus": "x"}, {"date": "x"}):
        with pytest.raises(InputError):
            antecede.flows(worked, **wrong)


def test_bands_fill_their_nodes_in_proportion():
    sankey = Sankey.of([("a", "x", 6), ("a", "y", 1), ("b", "y", 2.9), ("c", "x", 0.1)])
    assert [band.height / band.weight for band in sankey.bands] == pytest.approx([32] * 4)
    for nodes, end, edge in ((sankey.sources, "source", "left"), (sankey.targets, "target", "right")):
        floor = 0
        for node in nodes:
            assert floor <= node.top
            floor = node.top
            for band in (band for band in sankey.bands if getattr(band, end) == node.name):
                assert getattr(band, edge) == pytest.approx(floor)
                floor += band.height
            assert floor == pytest.approx(node.top + node.height)
        assert floor <= sankey.height


def test_report_draws_the_table_and_markup_stays_text(tmp_path, browse):
    documents = [
        (patent("a", 2000, [MARKUP], title=f"</title>{MARKUP}", url="javascript:alert(1)"), at(0)),
        (patent("b", 2001, ["Bolt " + "W" * 300], ["a"]), at(10)),
        (patent("c", 2002, ["Cog"], ["a", "b"]), at(20)),
    ]
    antecede.flows(paired(tmp_path / "corpus", documents)).save(tmp_path / "flows.html")
    page = browse(tmp_path / "flows.html")
    assert page.locator("img, a").count() == 0
    assert page.locator("#citations .band").count() == page.locator("#similarity .band").count() == 3
    assert f"{MARKUP} → Cog: 1" in page.locator("#citations .band title").all_text_contents()
    assert f"</title>{MARKUP}" in page.locator("#citations .largest").inner_text()
    assert page.locator("#citations .matrix tbody tr").first.locator("td").all_inner_texts()[:4] == ["", "1", "1", "2"]


def test_command(cli, demo, tmp_path):
    assert cli("flows", demo.name, "--by", "cluster", "--clusters", 4, "-o", tmp_path / "f.parquet").returncode == 0
    table = pl.read_parquet(tmp_path / "f.parquet")
    assert table["source"].n_unique() == 4
    assert table.filter(pl.col("source") == pl.col("target"))["citations"].sum() > table["citations"].sum() / 2
    assert record_of(tmp_path / "f.parquet")["model"] == demo.info()["model"]
    assert "paper" in cli("flows", demo.name, "--by", "kind").stdout
    links = cli("flows", demo.name, "--table", "links", "--format", "csv").stdout
    assert links.startswith("evidence,source,target,source_id,target_id,year,cosine,weight\n")
