"""The protocols that hold documents out, and what all protocols share. Every record here is invented."""

import json
from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl
import pytest
from ir_measures import AP, RR
from protocol_corpora import built, by_method, exported, patent, rescored

from antecede import Citation, Document, evaluate
from antecede.errors import CorpusError
from antecede.evaluation import plots, trial
from antecede.evaluation.cutoff import Task
from antecede.evaluation.graph import CitationGraph
from antecede.evaluation.hiding import relatives
from antecede.evaluation.split import History
from antecede.search.engine import Engine
from antecede.search.ranker import default_ranker

FAMILIES, TOPICS = 120, 6


def field(folder, shuffled):
    """Families of two with like vectors and the same citations: five of their own topic, unless `shuffled`."""
    random = np.random.default_rng(0)
    centres = random.normal(size=(TOPICS, 96))
    cited = np.array([(family + TOPICS * np.arange(1, 6)) % FAMILIES for family in range(FAMILIES)])
    if shuffled:
        cited = random.permutation(cited.ravel()).reshape(cited.shape)
    documents, vectors = [], {}
    for family in range(FAMILIES):
        topic = family % TOPICS
        vector = 0.7 * centres[topic] + random.normal(size=96)
        for member in "ab":
            name, cites = f"{family}{member}", [f"{other}a" for other in cited[family]]
            published = date(2020 - family // TOPICS, 6, 1)
            documents.append(patent(name, topic, random, published, cites=cites, family_id=f"F{family}"))
            vectors[name] = vector + 0.05 * random.normal(size=96)
    return built(folder, documents, vectors)


@pytest.fixture(scope="module")
def topical(tmp_path_factory):
    return field(tmp_path_factory.mktemp("topical") / "corpus", shuffled=False)


@pytest.fixture(scope="module")
def shuffled(tmp_path_factory):
    return field(tmp_path_factory.mktemp("shuffled") / "corpus", shuffled=True)


def learned_correlation(corpus):
    [row] = evaluate(corpus, "biserial", measures="oasis-vectors").to_dicts()
    return row


def test_shuffled_citations_give_chance_results(topical, shuffled):
    assert learned_correlation(topical)["point_biserial_low"] > 0.2
    row = learned_correlation(shuffled)
    assert row["point_biserial_low"] < 0 < row["point_biserial_high"]
    assert abs(row["pooled_point_biserial"]) < 0.04


@pytest.mark.parametrize("leak", ["the documents", "their families"])
def test_shuffled_citations_would_show_a_leak(shuffled, monkeypatch, leak):
    def without(graph, ids):
        gone = ids.to_list() if leak == "their families" else []
        links = graph.links.filter(~pl.col("source").is_in(gone), ~pl.col("target").is_in(gone))
        return CitationGraph(graph.documents.filter(~pl.col("id").is_in(gone)), links)

    monkeypatch.setattr(CitationGraph, "without", without)
    assert learned_correlation(shuffled)["point_biserial_low"] > 0.15


@pytest.mark.parametrize("protocol", ["biserial", "candidates", "cutoff", "prior-art"])
def test_no_measure_sees_a_citation_by_or_to_a_query(topical, protocol, monkeypatch, tmp_path, caplog):
    given, real = [], trial.blinded

    def watched(snapshot, visible):
        given.append(pl.concat(real(snapshot, visible).scan_citations(["source", "target"])))
        return real(snapshot, visible)

    monkeypatch.setattr(trial, "blinded", watched)
    table = evaluate(topical, protocol, measures=["coupling", "cocitation", "tfidf"], sample=6, run=tmp_path)
    rows, [citations], [answers] = by_method(table), given, tmp_path.glob("*.qrels")
    families = {name[:-1] for name in exported(answers)}
    assert len(citations) and not families & {name[:-1] for end in citations for name in end}
    assert [rows[name]["difference"] is None for name in ("coupling", "cocitation", "tfidf")] == [True, True, False]
    assert "give the answer away" in caplog.text


def test_relatives_are_what_training_drops(tmp_path):
    text, other = "An invented pump whose gears are cut from one block of sintered bronze.", "A lamp. " * 10
    documents = [
        Document("a", abstract="Pump", family_id="1"),
        Document("sibling", abstract=text, family_id="1"),
        Document("continuation", abstract=text, family_id="2"),
        Document("its sibling", abstract="Gears", family_id="2"),
        Document("stranger", abstract=other),
    ]
    with built(tmp_path / "corpus", documents).engine() as engine:
        graph = CitationGraph.of(engine.snapshot)
    found = relatives(graph, pl.Series(["stranger", None, "a"]))
    assert found.rows() == [(0, "stranger"), (2, "a"), (2, "continuation"), (2, "its sibling"), (2, "sibling")]
    assert graph.without(["a"]).documents["id"].to_list() == ["stranger"]


def test_candidates_are_five_cited_and_25_strangers_of_the_subclass(tmp_path):
    random = np.random.default_rng(0)
    documents = [
        patent(
            f"{n}{member}",
            0,
            random,
            date(2000, 1, 1),
            cites=[f"{(n + step) % 60}a" for step in range(1, 5 + n % 3)] if member == "a" else [f"{(n + 8) % 60}a"],
            family_id=str(n),
            classifications=["A61B8/00" if n % 2 else "G21C3/00"],
        )
        for n in range(60)
        for member in "ab"
    ]
    corpus = built(tmp_path / "corpus", documents)
    rows = by_method(evaluate(corpus, "candidates", measures=["tfidf", "random"], run=tmp_path))
    answers = exported(tmp_path / "candidates-answers.qrels")
    assert len(answers) == 30  # half of the families
    for query, grades in answers.items():
        n = int(query[:-1])
        steps = [[(int(name[:-1]) - n) % 60 for name in grades if grades[name] == grade] for grade in (0, 1)]
        assert n % 3 and [len(part) for part in steps] == [25, 5]
        assert set(steps[1]) <= set(range(1, 5 + n % 3))
        assert all(step % 2 == 0 and step >= 5 + n % 3 and step != 8 for step in steps[0])
    for figure, measure in (("map", AP), ("mrr@10", RR @ 10)):
        assert rows["tfidf"][figure] == pytest.approx(rescored(tmp_path, "candidates", "tfidf", measure))
    run = exported(tmp_path / "candidates-tfidf.run")
    firsts = [1 + [answers[query][name] for name in names].index(1) for query, names in run.items()]
    assert rows["tfidf"]["first_relevant"] == pytest.approx(np.mean(firsts))


def test_ties_favour_neither_side(tmp_path):
    cites = [[Citation(f"d{other:02}") for other in range(5)] if n >= 5 else [] for n in range(80)]
    corpus = built(tmp_path / "corpus", [Document(f"d{n:02}", "Gear pump", citations=cites[n]) for n in range(80)])
    firsts = [evaluate(corpus, "candidates", measures="jaccard", seed=seed)["first_relevant"][0] for seed in range(5)]
    assert np.mean(firsts) == pytest.approx(31 / 6, abs=0.8)  # the first of 5 in 30, by chance


def test_the_seed_fixes_every_draw(topical):
    first, again, other = (evaluate(topical, "biserial", measures=["tfidf", "random"], seed=seed) for seed in (1, 1, 2))
    assert first.equals(again)
    assert (first["point_biserial"] != other["point_biserial"]).all()


def test_the_cutoff_protocol_keeps_its_columns_and_ranks_measures_as_search_does(demo, tmp_path):
    rows = by_method(evaluate(demo, measures="cosine", run=tmp_path))
    with demo.engine() as engine:
        task = Task.of(history := History(engine.snapshot))
        vectors = dict(engine.snapshot.vectors("id", history.documents["id"]).select("id", "vector").rows())
    run = exported(tmp_path / "cutoff-learned.run")
    lines = [(number, name) for number, query in enumerate(task.queries["id"]) for name in run[query]]
    summary = task.summary(pl.DataFrame(lines, ["query", "id"], orient="row"))
    assert {figure: rows["learned"][figure] for figure in summary} == pytest.approx(summary)
    # Documents with one text tie, and the last bit of a matrix product may order them either way.
    by_measure, by_search = (exported(tmp_path / f"cutoff-{name}.run") for name in ("cosine", "vector"))
    for query in by_search:
        assert [vectors[name] for name in by_measure[query]] == [vectors[name] for name in by_search[query]]
    assert rows["cosine"]["map@100"] == pytest.approx(rescored(tmp_path, "cutoff", "cosine", AP @ 100))


def test_an_encoder_that_was_tuned_on_the_queries_is_pointed_out(topical, monkeypatch, cli, tmp_path):
    monkeypatch.setattr(trial, "trained_until", lambda _: date(2010, 6, 1))
    options = ["--protocol", "candidates", "--measure", "cosine", "--measure", "tfidf", "--run", tmp_path]
    cosine, tfidf = json.loads(cli("evaluate", topical.name, *options, "--format", "json").stdout)
    early = [name for name in exported(tmp_path / "candidates-answers.qrels") if int(name[:-1]) // TOPICS >= 10]
    assert (cosine["seen"], tfidf["seen"]) == (len(early), 0)
    done = cli("evaluate", topical.name, *options)
    assert f"may have seen {len(early)} of the 60 queries, which flatters cosine" in done.stderr
    assert "cosine*" in done.stdout and "tfidf*" not in done.stdout


def test_an_own_ranker_that_was_trained_on_the_queries_is_marked_or_left_out(topical, monkeypatch, caplog):
    ranker = replace(default_ranker(), trained_before=date(2030, 1, 1))
    monkeypatch.setattr(Engine, "ranker", property(lambda _: ranker))
    rows = by_method(evaluate(topical, "prior-art", sample=5))
    assert (rows["learned-on-corpus"]["seen"], rows["learned"]["seen"]) == (5, 0)
    assert "may have seen 5 of the 5 queries" in caplog.text and "shipped ranker" in caplog.text
    assert "learned-on-corpus" not in by_method(evaluate(topical, sample=5))
    assert "own ranker is left out" in caplog.text


def test_the_plot_shows_the_tables_figures(topical, monkeypatch, tmp_path):
    figures, real = [], plots.drawn
    monkeypatch.setattr(plots, "drawn", lambda *given: figures.append(real(*given)) or figures[-1])
    for name in ("first.svg", "again.svg"):
        table = evaluate(topical, "biserial", measures=["cosine", "random"], plot=tmp_path / name)
    assert (tmp_path / "first.svg").read_bytes() == (tmp_path / "again.svg").read_bytes()
    panel = figures[0].axes[0]
    assert [label.get_text() for label in panel.get_yticklabels()] == ["cosine", "random"]
    expected = table.select("point_biserial_low", "point_biserial_high", "point_biserial").to_numpy().ravel()
    assert [x for line in panel.lines for x in line.get_xdata()] == pytest.approx(expected)


def test_the_usual_measures_are_compared_and_each_querys_figures_are_written(demo, cli, tmp_path):
    done = cli(
        "evaluate", demo.name, "--protocol", "biserial", "--per-query", tmp_path / "each.csv", "--format", "json"
    )
    rows = {row["method"]: row for row in json.loads(done.stdout)}
    assert list(rows) == ["oasis", "topic-cosine", "topic-kl", "topic-l2", "cosine", "random"]
    assert rows["cosine"]["biserial"] > rows["cosine"]["point_biserial"] > rows["random"]["point_biserial_high"]
    each = pl.read_csv(tmp_path / "each.csv").filter(method="oasis")
    assert (len(each), each["biserial"].mean()) == pytest.approx((rows["oasis"]["queries"], rows["oasis"]["biserial"]))


def test_too_few_citations_says_how_many_are_needed(tmp_path):
    random = np.random.default_rng(0)

    def chain(length):
        return [patent(f"p{n}", 0, random, date(1950 + 2 * n, 1, 1), cites=[f"p{n - 1}"]) for n in range(length)]

    corpus = built(tmp_path / "corpus", chain(4))
    for protocol, message in (
        ("biserial", "needs 10 families .* it has 3$"),
        ("candidates", "5 of them at least 5 each; it has 3 and 0$"),
        ("prior-art", "needs 5 families .* it has 3$"),
    ):
        with pytest.raises(CorpusError, match=message):
            evaluate(corpus, protocol)
    corpus.add(chain(14), defer_vectors=True)
    with pytest.raises(CorpusError, match=r"needs 50 documents .* only 14"):
        evaluate(corpus, "biserial")
    with pytest.raises(CorpusError, match=r"oasis cannot be fitted .* needs citations from \d+"):
        evaluate(corpus, "prior-art", measures="oasis")


def test_a_bad_option_is_one_line(demo, cli, tmp_path):
    (tmp_path / "file").write_text("mine")
    for options, cause in (
        (["--protocol", "best"], "no protocol 'best'"),
        (["--measure", "best"], "no measure 'best'"),
        (["--protocol", "twins"], "needs --pairs"),
        (["--protocol", "judgments"], "needs --qrels"),
        (["--protocol", "biserial", "--qrels", tmp_path / "file"], "belongs to the protocol judgments"),
        (["--qrels", tmp_path / "absent"], "does not exist"),
        (["--qrels", tmp_path], "cannot be read"),
        (["--pairs", tmp_path / "file"], "two columns"),
        (["--seed", "-1"], "seed must be"),
        (["--sample", "0"], "sample must be"),
        (["--plot", tmp_path / "plot.docx"], "names no image"),
        (["--plot", tmp_path / "absent" / "plot.png"], "does not exist"),
        (["--run", tmp_path / "file"], "is a file"),
    ):
        done = cli("evaluate", demo.name, *options)
        assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (1, "", 1), done
        assert cause in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["file"]
