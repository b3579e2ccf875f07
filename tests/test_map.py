import json
from datetime import date

import numpy as np
import polars as pl
import pytest
from landscapes import MARKUP, many, planted
from pypdf import PdfReader
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import silhouette_score

import antecede
from antecede import Citation, measures
from antecede.analysis import clusters, provenance
from antecede.analysis.landscape import layout
from antecede.errors import AntecedeError


@pytest.fixture(scope="module")
def field(tmp_path_factory):
    """Blades fade and pumps rise. One pump's family has a second, later member, and one record is hostile."""
    old, new = {"filing_date": date(2010, 12, 1)}, {"filing_date": date(2011, 12, 1)}
    hostile = {"title": MARKUP, "organisations": [MARKUP], "url": "javascript:alert(1)", "kind": "paper"}
    rows = [
        {"subject": 1, "family_id": "F", "organisations": ["Acme Inc."], **old},
        {"subject": 1, "family_id": "F", "organisations": ["Zénith"], **new},
        {"subject": 2, **hostile},
        *many(30, 0, organisations=["Acme Inc."], **old),
        *many(10, 0, organisations=["ACME INC"], **new),
        *many(4, 1, **old),
        *many(25, 1, **new),
        *many(5, 2, **old),
        *many(5, 2, **new),
    ]
    return planted(tmp_path_factory.mktemp("field"), rows)


@pytest.fixture(scope="module")
def mapped(field):
    return antecede.map(field, clusters=3)


@pytest.fixture
def page(mapped, browse, tmp_path):
    mapped.save(tmp_path / "map.html")
    return browse(tmp_path / "map.html")


def test_the_tables_of_a_worked_case(mapped):
    columns = ["cluster_name", "families", "documents", "median_year", "earlier_families", "recent_families", "trend"]
    assert mapped.clusters.select(columns).rows() == [
        ("Wind turbine blade", 40, 40, 2010, 30, 10, "fading"),
        ("Insulin pump", 30, 31, 2011, 5, 25, "rising"),
        ("Drip irrigation", 11, 11, 2010, 5, 5, "no clear change"),
    ]
    assert mapped.clusters["share"].to_list() == pytest.approx([40 / 81, 30 / 81, 11 / 81])
    assert mapped.clusters["top_owners"].to_list()[:2] == [["Acme Inc."], ["Acme Inc.", "Zénith"]]
    assert mapped.trends.filter(cluster=2).select("year", "families", "share").rows() == [
        (2010, 5, 0.125),
        (2011, 25, 0.625),
    ]
    assert len(mapped.documents) == 82
    assert mapped.documents.filter(family_id="F").select("x", "y", "year", "shown_as").n_unique() == 1


def test_the_same_seed_gives_the_same_map(field, mapped):
    assert antecede.map(field, clusters=3).html() == mapped.html()


@pytest.mark.parametrize("fitted", [1_000, 55])
def test_clusters_lie_apart_whether_or_not_all_are_laid_out(field, monkeypatch, fitted):
    monkeypatch.setattr(clusters, "FITTED", fitted)
    documents = antecede.map(field, clusters=3).documents
    assert silhouette_score(documents.select("x", "y"), documents["cluster"]) > 0.6
    assert np.abs(documents.select("x", "y").to_numpy()).max() == pytest.approx(1)


@pytest.mark.parametrize("negated_distance", [True, False])
def test_mds_recovers_a_plane(negated_distance):
    points = np.array([[0, 0], [3, 0], [3, 4], [0, 4], [1, 1.0]])
    places, stress = layout.mds(-squareform(pdist(points)) if negated_distance else points @ points.T, "any")
    assert pdist(places) / pdist(places)[0] * 3 == pytest.approx(pdist(points), abs=0.01)
    assert stress < 0.001


def test_the_stress_of_a_tetrahedron_is_that_of_a_square():
    points = np.array([[0, 0, 0], [1, 0, 0.1], [1, 1, 0], [0, 1, 0.1]])
    nearly_equal = 1 + pdist(points) / 1e3
    # With sides s and diagonals s√2 fitted to 1, the stress is √(1 - (4 + 2√2)² / 48).
    expected = (1 - (4 + 2 * 2**0.5) ** 2 / 48) ** 0.5
    assert layout.mds(-squareform(nearly_equal), "any")[1] == pytest.approx(expected, abs=0.002)


@pytest.mark.parametrize("name", ["cosine", "tfidf", "jaccard", "coupling", "random"])
def test_mds_of_a_measure_places_what_it_can_score(demo, name):
    result = antecede.map(demo, measure=name)
    with demo.store.read() as snapshot:
        scores = measures.measure(name, snapshot).matrix(result.families["id"], result.families["id"])
    known = ~np.isnan(np.diag(scores))
    assert result.families["x"].is_not_null().to_list() == known.tolist()
    apart = pdist(result.families.select("x", "y").drop_nulls())
    assert np.corrcoef(apart, squareform(scores[known][:, known], checks=False))[0, 1] < -0.1
    assert ("cannot be scored" in result.html()) == (not known.all())


def test_a_filter_maps_only_what_passes(field):
    result = antecede.map(field, owner="acme", must="blade")
    assert len(result.documents) == 40
    assert result.about["layout"] == "MDS"


def test_seeds_take_turns_and_a_citation_lifts(tmp_path, browse):
    angles = np.radians([0, 1, 2, 3, 4, 5, 90, 100, 110, 120, 180])
    rows = [{"subject": 0, "citations": [Citation("ZZ1005A")]}, *many(5, 0), *many(4, 1), {"subject": 2}]
    corpus = planted(tmp_path, rows, np.c_[np.cos(angles), np.sin(angles)])
    result = antecede.map(corpus, like=["ZZ1000A", "ZZ1006A"], size=7)
    assert result.documents["id"].str.slice(5, 1).to_list() == list("0125678")
    result.save(tmp_path / "grown.html")
    assert browse(tmp_path / "grown.html").locator(".seed").count() == 2
    assert antecede.map(corpus, like="ZZ1000A", size=3, must="pump").documents["id"].str.slice(5, 1).to_list() == list(
        "067"
    )


def test_a_map_without_dates_or_owners_says_so(tmp_path, cli, browse):
    corpus = planted(tmp_path, many(3, 0) + many(3, 1))
    assert "no trends" in cli("map", corpus.name, "-o", tmp_path / "bare.html").stderr
    page = browse(tmp_path / "bare.html")
    assert "no trends" in page.inner_text(".notice")
    assert page.locator("option:disabled").count() == 2
    refused = cli("map", corpus.name, "--table", "trends", "-o", tmp_path / "trends.csv")
    assert refused.returncode and "needs dates" in refused.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": 5}, "--like"),
        ({"like": "ZZ1000A", "size": 1}, "more than the number of seeds"),
        ({"like": "nothing"}, "unknown id"),
        ({"measure": "vibes"}, "no measure"),
        ({"measure": "coupling"}, "citation|can score only"),
        ({"kind": "paper"}, "3 families at least"),
        ({"owner": "nobody"}, "passes the filters"),
    ],
)
def test_bad_requests(field, options, message):
    with pytest.raises(AntecedeError, match=message):
        antecede.map(field, **options)


def test_limits_and_missing_parts(field, corpus, monkeypatch):
    corpus.add(pl.DataFrame({"id": list("abc"), "title": list("xyz")}), defer_vectors=True)
    with pytest.raises(AntecedeError, match="no vectors"):
        antecede.map(corpus)
    monkeypatch.setattr(layout, "MAX_MDS", 80)
    with pytest.raises(AntecedeError, match="80 families at most, and there are 81"):
        antecede.map(field, measure="cosine")
    monkeypatch.setattr("antecede.extras.find_spec", lambda name: None)
    with pytest.raises(AntecedeError, match=r"pip install 'antecede\[maps\]'"):
        antecede.map(field)


def test_the_command_gives_each_table(field, mapped, cli, tmp_path):
    command = ["map", field.name, "--clusters", 3]
    assert "Insulin pump" in cli(*command).stdout
    assert pl.DataFrame(json.loads(cli(*command, "--format", "json").stdout))["id"].equals(mapped.documents["id"])
    cli(*command, "--table", "trends", "-o", tmp_path / "trends.parquet")
    assert pl.read_parquet(tmp_path / "trends.parquet").equals(mapped.trends)
    assert provenance.record_of(tmp_path / "trends.parquet") == mapped.about
    assert "choose from" in cli(*command, "--table", "legs").stderr
    for table in mapped.TABLES:
        for suffix in ("csv", "xlsx", "dta"):
            mapped.save(tmp_path / f"{table}.{suffix}", table)
        assert len(pl.read_excel(tmp_path / f"{table}.xlsx", engine="openpyxl")) == len(mapped.table(table))


def place_of(page, name):
    page.evaluate("new Promise(requestAnimationFrame)")
    return page.evaluate(
        """name => { const i = data.id.indexOf(name), box = canvas.getBoundingClientRect();
        return [box.left + screenX(xs[i]), box.top + screenY(ys[i])] }""",
        name,
    )


def colour_at(page, name):
    return page.evaluate(
        """([x, y]) => { const box = canvas.getBoundingClientRect();
        return [...canvas.getContext("2d").getImageData(x - box.left, y - box.top, 1, 1).data].slice(0, 3) }""",
        place_of(page, name),
    )


def test_hover_shows_the_document_and_markup_stays_text(page):
    assert page.locator(".label:visible").count() == 3
    page.mouse.move(*place_of(page, "ZZ1002A"))
    assert page.inner_text("#card").count(MARKUP) == 2
    page.select_option("#colour", "owner")
    assert MARKUP in page.inner_text("#legend") and MARKUP in page.inner_text("#clusters")
    assert page.locator("img, #card a, [href^=javascript]").count() == 0
    page.mouse.click(*place_of(page, "ZZ1000A"))
    page.mouse.move(0, 0)
    assert page.get_attribute("#card a", "href").endswith("/ZZ1000A")
    assert "Also as ZZ1001A" in page.inner_text("#card")


def test_search_and_legend_narrow_the_map(page):
    for words, count in [("PUMP insulin", 30), ("zenith", 1), ("zz 1001 a", 1), ("(.*", 0)]:
        page.fill("#query", words)
        assert page.inner_text("#tally") == f"{count} of 81 families"
    assert min(colour_at(page, "ZZ1000A")) > 220
    page.fill("#query", "pump")
    page.select_option("#colour", "owner")
    page.click("#legend button:has-text('Zénith')")
    page.click("#found button")
    page.wait_for_selector("#card:has-text('ZZ1000A')")


def test_each_colouring_has_its_legend_and_paints_the_dots(page):
    legends = {
        "cluster": ["40", "30", "11"],
        "owner": ["41", "1", "1", "39"],
        "kind": ["80", "1"],
        "year": ["40", "40", "1"],
    }
    for scheme, counts in legends.items():
        page.select_option("#colour", scheme)
        assert page.locator("#legend .number").all_inner_texts() == counts
        swatch = page.locator("#legend .swatch").first.evaluate("e => e.style.background.match(/\\d+/g).map(Number)")
        page.fill("#query", "ZZ1003A")
        assert colour_at(page, "ZZ1003A") == pytest.approx(swatch, abs=40)


def test_zoom_keeps_the_dot_under_the_pointer_and_a_drag_moves_it(page):
    start, other = place_of(page, "ZZ1000A"), place_of(page, "ZZ1003A")
    page.mouse.move(*start)
    page.mouse.wheel(0, -400)
    page.wait_for_function("() => view.zoom > 2")
    assert place_of(page, "ZZ1000A") == pytest.approx(start, abs=3)
    assert np.linalg.norm(np.subtract(place_of(page, "ZZ1003A"), start)) > 2 * np.linalg.norm(np.subtract(other, start))
    page.mouse.down()
    page.mouse.move(start[0] + 20, start[1] + 10)
    page.mouse.up()
    assert place_of(page, "ZZ1000A") == pytest.approx([start[0] + 20, start[1] + 10], abs=3)
    page.click("#whole")
    assert place_of(page, "ZZ1000A") == pytest.approx(start)


def test_the_printed_map_is_drawn_for_paper(page, tmp_path):
    page.pdf(path=tmp_path / "map.pdf", format="A4")
    first = PdfReader(tmp_path / "map.pdf").pages[0]
    assert max(picture.image.width for picture in first.images) == 3 * 670
    assert "Whole map" not in first.extract_text()
