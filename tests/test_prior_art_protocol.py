"""Every record here is invented."""

import re
from datetime import date

import numpy as np
import polars as pl
import pytest
from ir_measures import AP, RR, Success
from protocol_corpora import built, by_method, exported, patent, prose, rescored

from antecede import Citation, Document, evaluate
from antecede.evaluation import prior_art, retrieval

TOPICS = 5
FILED = date(2010, 6, 1)


def records(answer=0, giveaways=False, witness=False):
    """For each topic: an application, its prior art, and documents that it must neither find nor hear from."""
    random = np.random.default_rng(0)
    for t in range(TOPICS):
        answers = [f"old-{t}-{answer}", f"grant-{t}", f"paper-{t}-{answer}"]
        told = answers if giveaways else []
        for n in range(4):
            yield patent(f"old-{t}-{n}", t, random, date(2001 + n, 1, 1))
            yield Document(f"paper-{t}-{n}", abstract=prose(t, random), kind="paper", year=2001 + n)
        yield patent(f"witness-{t}", t, random, date(2010, 5, 31), date(2000, 1, 1), answers if witness else [])
        # What is cited appeared too late, but its application did not.
        yield patent(f"application-{t}", t, random, date(2008, 1, 1), family_id=f"A{t}")
        yield patent(f"correction-{t}", t, random, date(2009, 1, 1), family_id=f"A{t}")
        yield patent(f"grant-{t}", t, random, date(2011, 1, 1), family_id=f"A{t}")
        text = prose(t, random)
        cites = [*answers, f"same-day-{t}", f"parent-{t}"]
        yield patent(f"query-{t}", t, random, date(2012, 1, 1), FILED, cites, family_id=f"Q{t}", abstract=text)
        # All of these were filed too early to be queries themselves.
        early = date(2000, 1, 1)
        yield patent(f"parent-{t}", t, random, date(2007, 1, 1), early, told, family_id=f"Q{t}")
        yield patent(f"repeat-{t}", t, random, date(2007, 1, 1), early, told, family_id=f"R{t}", abstract=text)
        yield patent(f"same-day-{t}", t, random, FILED, early, told)
        yield patent(f"later-{t}", t, random, date(2011, 1, 1), early, told)
        cited = [Citation(name) for name in told]
        yield Document(f"same-year-{t}", abstract=prose(t, random), kind="paper", year=2010, citations=cited)


def evaluated(folder, documents, **options):
    random = np.random.default_rng(0)
    documents = list(documents)
    corpus = built(folder / "corpus", documents, {one.id: random.normal(size=8) for one in documents})
    return evaluate(corpus, "prior-art", run=folder, **options)


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain")
    return folder, evaluated(folder, records(), measures=["tfidf", "cosine"], plot=folder / "plot.png")


def test_patents_and_papers_are_scored_apart_by_family_among_what_was_public(plain):
    folder, table = plain
    public = {
        "patent": [*(f"old-{{}}-{n}" for n in range(4)), "witness-{}", "application-{}"],
        "paper": [f"paper-{{}}-{n}" for n in range(4)],
    }
    answers = {"patent": ["old-{}-0", "application-{}"], "paper": ["paper-{}-0"]}
    for kind in ("patent", "paper"):
        judged = exported(folder / f"prior-art-{kind}-answers.qrels")
        assert judged == {f"query-{t}": {name.format(t): 1 for name in answers[kind]} for t in range(TOPICS)}
        for method, row in by_method(table.filter(kind=kind)).items():
            found = exported(folder / f"prior-art-{kind}-{method}.run")["query-0"]
            of_its_topic = {name for name in found if re.match(r"[a-z-]+-0", name)}
            assert of_its_topic == {name.format(0) for name in public[kind]}
            for figure, measure in (("map@5", AP @ 5), ("mrr@20", RR @ 20), ("hit@1000", Success @ 1000)):
                assert row[figure] == pytest.approx(rescored(folder, f"prior-art-{kind}", method, measure))
        assert exported(folder / f"prior-art-{kind}-cosine.run") == exported(folder / f"prior-art-{kind}-vector.run")
    assert (folder / "plot.png").read_bytes().startswith(b"\x89PNG")


def learned_runs(folder):
    return [exported(folder / f"prior-art-{kind}-learned.run")["query-0"] for kind in ("patent", "paper")]


def only_the_first_topic_tells(**options):
    """Another query's parent is a fair witness, so only one query's relatives change."""
    for plain, telling in zip(records(), records(**options), strict=True):
        yield telling if plain.id.endswith("-0") else plain


def test_no_citation_by_the_query_its_family_or_anything_later_is_visible(plain, tmp_path):
    evaluated(tmp_path, only_the_first_topic_tells(answer=1, giveaways=True))
    assert exported(tmp_path / "prior-art-paper-answers.qrels")["query-0"] == {"paper-0-1": 1}
    assert learned_runs(tmp_path) == learned_runs(plain[0])


def test_one_earlier_strangers_citations_do_show(plain, tmp_path):
    evaluated(tmp_path, only_the_first_topic_tells(answer=1, witness=True))
    assert learned_runs(tmp_path) != learned_runs(plain[0])


def test_large_families_do_not_cut_the_list_short(tmp_path, monkeypatch):
    monkeypatch.setattr(prior_art, "DEPTH", 4)
    monkeypatch.setattr(retrieval, "DEPTH", 4)
    monkeypatch.setattr(retrieval, "SCORES_PER_BLOCK", 1)
    random = np.random.default_rng(0)
    members = [patent(f"m{n}", 0, random, date(2000, 1, 1), family_id=str(n // 10)) for n in range(90)]
    queries = [patent(f"q{n}", 0, random, date(2010, 1, 1), cites=["m0"]) for n in range(5)]
    evaluated(tmp_path, members + queries, measures="cosine")
    runs = {name: exported(tmp_path / f"prior-art-patent-{name}.run") for name in ("keyword", "vector", "cosine")}
    assert {len(found) for run in runs.values() for found in run.values()} == {4}
    assert runs["cosine"] == runs["vector"]


def test_on_nuclear_patents_the_queries_and_answers_are_those_of_the_raw_files(shared, corpus, tmp_path):
    files = {name: shared / "data" / "nuclear_g21" / f"{name}.parquet" for name in ("documents", "citations")}
    corpus.add(files["documents"], citations=files["citations"], defer_vectors=True)
    evaluate(corpus, "prior-art", sample=5, run=tmp_path)
    raw = {row["id"]: row for row in pl.read_parquet(files["documents"]).to_dicts()}
    citations = pl.read_parquet(files["citations"])
    run = exported(tmp_path / "prior-art-patent-learned.run")
    for query, answers in exported(tmp_path / "prior-art-patent-answers.qrels").items():
        cited = {raw[name]["family_id"] for name in citations.filter(citing=query)["cited"] if name in raw}
        assert {raw[name]["family_id"] for name in answers} <= cited
        assert len({raw[name]["family_id"] for name in run[query]}) == 1000
        assert max(raw[name]["publication_date"] for name in [*run[query], *answers]) < raw[query]["filing_date"]
