import polars as pl
from conftest import run

import antecede
from antecede import Document


def test_the_report_lists_pythons_hits_with_the_late_ones_apart(demo, cli, browse, tmp_path):
    done = cli("search", demo.name, "--like", "ZZ1000120A1", "--kind", "patent", "-o", tmp_path / "report.html")
    assert (done.returncode, "report.html" in done.stderr) == (0, True)
    page, hits = browse(tmp_path / "report.html"), demo.search(like="ZZ1000120A1", kind="patent")
    for section, timings in (("prior", ["prior", "unverified"]), ("late", ["E", "P"])):
        wanted = hits.filter(pl.col("timing").is_in(timings))["id"].to_list()
        assert page.locator(f"#{section} td:nth-child(2) strong").all_inner_texts() == wanted != []
    assert "2019-03-14" in page.inner_text("header") and "patent" in page.inner_text("header")
    assert demo.show(hits["id"][0])["abstract"][0] in page.inner_text("#prior")


def test_markup_in_a_draft_or_a_record_stays_text(corpus, browse, tmp_path):
    markup = "<img src=x onerror=alert(1)> pump"
    corpus.add(Document("a", markup, markup, url="javascript:alert(1)"), defer_vectors=True)
    (tmp_path / "draft.txt").write_text(markup)
    antecede.prior_art(corpus, file=tmp_path / "draft.txt").save(tmp_path / "report.html")
    page = browse(tmp_path / "report.html")
    assert (page.inner_text("main").count(markup), page.locator("img, a").count()) == (3, 0)


def test_a_draft_can_come_through_a_pipe(demo, tmp_path):
    done = run("search", demo.name, "--file", "/dev/stdin", "-o", tmp_path / "report.html", input="Qzx ice on a blade")
    assert (done.returncode, "Qzx ice on a blade" in (tmp_path / "report.html").read_text()) == (0, True)
