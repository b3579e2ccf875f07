"""What "Get the code" shows, run against the server. The proxy sees exactly what each language sends."""

import json
import os
import random
import re
import subprocess
import sys
from functools import cache

import polars as pl
import pytest
from conftest import can_run, require
from playwright.sync_api import expect

pytest_plugins = ["web_app"]

PROGRAMS = {"Python": [sys.executable], "R": ["Rscript"], "curl": ["sh"], "Stata": [sys.executable]}
AWKWARD = (
    "A \"boiling\" battery's cells, C:\\new\\u0041\\ $HOME ${x} $(touch ran) `touch ran` `local' %s {0} !! ''' \"\"\"\n"
    "JSON\nend\n\t// not a comment /* nor this */ /// 5 µm ≥ 冷却 🔋 e\u0301 \u2028\u202e\x1b\x7f\x9b \\"
)


@cache
def is_installed(language):
    return can_run(*{"R": ["Rscript", "-e", "library(httr); library(jsonlite)"], "curl": ["curl", "-V"]}[language])


def code_of(tab, language, within=None):
    tab.button("Get the code", within).first.click()
    tab.page.get_by_role("dialog").get_by_text(language, exact=True).click()
    code = tab.section("Code").text_content()
    tab.button("Close").click()
    assert tab.token not in code
    return code


def ran(tab, language, folder, within=None, token=None):
    """Of a do-file, only the block of Python can be run here."""
    if language in ("R", "curl"):
        require(is_installed(language), f"{language} is not installed, or R lacks httr and jsonlite")
    code = code_of(tab, language, within)
    if language == "Stata":
        code = re.search(r"^python:\n(.*)^end$", code, re.DOTALL | re.MULTILINE)[1]
        assert not re.search(r"[$`]|/\*|\s//|^end$", code, re.MULTILINE), "Stata would take this for its own"
    (script := folder / "script").write_text(code, "utf-8")
    environment = {name: value for name, value in os.environ.items() if "proxy" not in name.lower()}
    environment |= {"ANTECEDE_TOKEN": token or tab.token, "LC_ALL": "C"}
    done = subprocess.run([*PROGRAMS[language], script], cwd=folder, env=environment, capture_output=True)
    assert (done.returncode == 0) == (token is None), done.stderr.decode()
    return (done.stdout + done.stderr).decode()


@pytest.mark.parametrize("language", PROGRAMS)
def test_a_search_sends_the_users_text_unchanged(tab, language, tmp_path):
    # Past the 10,000 bytes that R allows a string with escapes.
    text = AWKWARD + "".join(random.Random(0).choices(AWKWARD, k=11_000)) + "."
    tab.text("More filters").click()
    tab.field("Ranking").select_option("Words only")
    tab.field("Must not contain").fill('it\'s "$5" \\ é')
    tab.field("Every member of a family").check()
    shown = tab.search(text)
    printed = ran(tab, language, tmp_path)
    options = {"ranking": "keyword", "without": ['it\'s "$5" \\ é'], "every_member": True}
    assert json.loads(tab.site.passed[-1][2]) == {"text": text, **options, "top": 20, "corpora": ["public"]}
    if language == "Stata":
        assert pl.read_csv(tmp_path / "antecede.csv")["id"].to_list() == shown
    else:
        assert shown and all(id in printed for id in shown)
    assert not (tmp_path / "ran").exists()
    assert "the token is unknown" in ran(tab, language, tmp_path, token="wrong")


@pytest.mark.parametrize("language", ["Python", "R", "curl"])
def test_citations_scores_and_an_export(tab, language, tmp_path):
    tab.page.goto(f"{tab.site.url}#/document?id=doi:10.5555/invented.0003")
    assert "ZZ1000120A1" in ran(tab, language, tmp_path, tab.section("Cited by"))
    tab.button("Shortlist").click()
    tab.section("Nearest patents").locator(".score").first.click()
    assert "tfidf_percentile" in ran(tab, language, tmp_path, tab.section("Scores"))
    tab.open("Shortlist")
    tab.field("Format").select_option("Parquet")
    ran(tab, language, tmp_path)
    assert pl.read_parquet(tmp_path / "shortlist.parquet")["id"].to_list() == ["doi:10.5555/invented.0003"]


def test_a_job_is_waited_for_and_its_report_saved(tab, tmp_path):
    tab.open("Flows")
    tab.field("Evidence").select_option("Citations")
    tab.button("Trace the flows").click()
    expect(tab.page.frame_locator("iframe").locator("body")).to_contain_text("Example Thermal Systems")
    for language in ("Python", "R", "curl"):
        (folder := tmp_path / language).mkdir()
        assert "Example Thermal Systems" in ran(tab, language, folder)
        assert "Example Thermal Systems" in (folder / "flows.html").read_text("utf-8")


@pytest.mark.parametrize("language", ["Python", "R", "curl"])
def test_an_upload_is_waited_for(tab, language, tmp_path):
    (file := tmp_path / 'it\'s $1, `a`; "b".csv').write_text("id,title\nown-1,Quokka feeder\n")
    tab.open("Corpora")
    tab.field("Name").fill("Our filings")
    tab.field("Documents").set_input_files(file)
    assert "done" in ran(tab, language, tmp_path)
    assert tab.ask("documents", ids=["own-1"], corpora=["Our filings"])["documents"][0]["title"] == "Quokka feeder"
