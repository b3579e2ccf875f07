import numpy as np
import polars as pl
import pytest
from landscapes import SUBJECTS, many, planted
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import NearestNeighbors

from antecede.analysis import clusters
from antecede.analysis.cluster_names import name_clusters
from antecede.analysis.partition import closest, k_means, neighbour_graph, smoothed
from antecede.analysis.population import population
from antecede.errors import AntecedeError
from antecede.search.vectors import unit


def found(corpus, *settings, shuffled=False):
    with corpus.store.read() as snapshot:
        documents = population(snapshot, encoded=False).documents
        return clusters.find_clusters(snapshot, documents.sample(fraction=1, shuffle=shuffled, seed=1), *settings)


def names(*groups):
    rows = [(number, text.partition(". ")[0], text) for number, group in enumerate(groups) for text in group]
    return name_clusters(pl.DataFrame(rows, ["cluster", "title", "text"], orient="row"), list(map(len, groups)))[0]


@pytest.mark.parametrize("fitted", [1_000, 40])
def test_planted_subjects_are_found_and_named_whether_or_not_all_are_fitted(tmp_path, monkeypatch, fitted):
    monkeypatch.setattr(clusters, "FITTED", fitted)
    result = found(planted(tmp_path, many(20, 0) + many(40, 1) + many(30, 2)), 3)
    assert result.documents.sort("id")["cluster"].to_list() == [3] * 20 + [1] * 40 + [2] * 30
    expected = [(SUBJECTS[subject].capitalize(), size) for subject, size in ((1, 40), (2, 30), (0, 20))]
    assert result.summary.select("cluster_name", "families").rows() == expected


def test_a_family_counts_once_and_is_led_by_the_member_with_an_abstract(tmp_path):
    family = [{"subject": 1, "family_id": "F", "abstract": None, "title": "Pump"}, {"subject": 0, "family_id": "F"}]
    result = found(planted(tmp_path, family + many(5, 0) + many(4, 1)), 2)
    assert result.summary["families"].to_list() == [6, 4]
    assert result.documents.sort("id")["cluster"].to_list() == [1] * 7 + [2] * 4


def test_clusters_do_not_depend_on_the_order_of_the_documents(demo):
    first, second = found(demo), found(demo, shuffled=True)
    assert first.summary.equals(second.summary)
    assert first.documents.sort("id").equals(second.documents.sort("id"))


def test_clusters_of_real_vectors_follow_classes_better_than_tfidf_does(demo):
    labels = found(demo, 5).documents
    shown = demo.show(*labels["id"]).with_columns(labels["cluster"]).filter(pl.col("classifications").list.len() > 0)
    classes = shown["classifications"].list.first().str.head(3)
    words = TfidfVectorizer(stop_words="english").fit_transform(shown["title"] + " " + shown["abstract"].fill_null(""))
    peer = np.mean([adjusted_rand_score(classes, KMeans(5, random_state=n).fit_predict(words)) for n in range(5)])
    assert adjusted_rand_score(classes, shown["cluster"]) > max(peer, 0.6)


def test_names_keep_acronyms_and_lose_boilerplate_and_capitals():
    euv = [f"METHOD FOR MAKING AN EUV MIRROR. The said EUV mirror and/or its use in claim {n}" for n in range(5)]
    ph = [f"A pH sensor comprising the same. A pH sensor according to embodiment {n}" for n in range(5)]
    assert names(euv, ph) == ["EUV mirror", "pH sensor"]


def test_names_are_distinct_even_where_texts_are_the_same_or_say_nothing():
    same = ["Hair dryer. A hair dryer"] * 4
    given = names(same, same, same, same, same, ["The method. 1"] * 3)
    assert len(set(given)) == 6
    assert (given[0], given[5]) == ("Hair dryer", "Cluster 6")


@pytest.mark.parametrize("seed", range(3))
def test_neighbours_are_those_of_scikit_learn_and_every_label_is_used(seed):
    points = unit(np.random.default_rng(seed).normal(size=(700, 8)).astype(np.float32))
    expected = NearestNeighbors(n_neighbors=4, metric="cosine").fit(points).kneighbors(points)[1]
    assert (closest(points, points, 4) == expected).mean() > 0.999
    assert set(k_means(smoothed(points, neighbour_graph(points, 9)), 9, seed)) == set(range(9))


@pytest.mark.parametrize("size", [1, 2, 7])
def test_documents_with_one_vector_make_one_cluster(tmp_path, size):
    result = found(planted(tmp_path, many(size, 0), np.ones((size, 3))), size)
    assert result.summary["families"].to_list() == [size]


def test_what_cannot_be_clustered_is_refused(demo, corpus):
    for settings, message in [((0,), "from 1 to 200"), ((150,), "as many families"), ((2, -1), "seed")]:
        with pytest.raises(AntecedeError, match=message):
            found(demo, *settings)
    corpus.add(pl.DataFrame({"id": ["a", "b"], "title": ["One", "Two"]}), defer_vectors=True)
    with pytest.raises(AntecedeError, match="no vectors"):
        found(corpus)


def test_a_document_that_awaits_its_vector_is_not_given_a_cluster(tmp_path):
    corpus = planted(tmp_path, many(4, 0))
    corpus.add(pl.DataFrame({"id": ["late"], "title": ["Late"]}), defer_vectors=True)
    with pytest.raises(AntecedeError, match="a vector for every document"):
        found(corpus)
