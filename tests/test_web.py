"""The web app, used in Chromium as a searcher would."""

import json
import re

import openpyxl
import polars as pl
import pytest
from playwright.sync_api import expect
from serving import until

from antecede.cli.demo import APPLICATION, INVENTION, PRIORITY_DATE
from antecede.server.tokens import Tokens

pytest_plugins = ["web_app"]

BOILING, OIL = "ZZ1000108A1", "ZZ1000105A1"
OWN_RECORDS = b"""id,title,abstract,publication_date
own-1,Quokka feeder,A hopper that feeds quokkas at dusk.,2001-02-03
own-2,Bad date,It has a thirteenth month.,2019-13-45
"""


def ids(hits):
    return [hit["id"] for hit in hits]


def titled(section):
    return section.locator(".line .id").all_inner_texts()


def test_a_search_shows_the_servers_hits_with_what_explains_them(tab):
    tab.field("Cut-off").fill(PRIORITY_DATE)
    shown = tab.search(INVENTION)
    assert shown == ids(tab.ask("search", text=INVENTION, before=PRIORITY_DATE, top=20)["hits"])
    expect(tab.text("Cut-off: published before 2019-03-14")).to_be_visible()
    hit = tab.hit(BOILING)
    assert {"dielectric", "boils"} <= set(hit.locator("mark").all_inner_texts())
    expect(hit).to_contain_text("Cited by near documents")
    expect(hit).to_contain_text("Same family: XX2000108A1, ZZ1000108B1")
    expect(hit.locator("a.outside")).to_have_attribute("href", f"https://example.org/invented/{BOILING}")
    expect(tab.section("Cited, but not held")).to_contain_text("ZZ0900001A1")
    assert len(tab.search(button="Show more hits")) > len(shown)


def test_a_number_brings_its_own_cut_off_with_e_and_p_apart(tab):
    tab.search("ZZ 1000120 A1")
    expect(tab.text(f"published before 2019-03-14, the priority date of {APPLICATION}")).to_be_visible()
    assert tab.section("Category E").locator(".id").all_inner_texts() == ["ZZ1000112A1"]
    assert tab.section("Category P").locator(".id").all_inner_texts() == ["doi:10.5555/invented.0005"]
    tab.field("Ignore the document's own date").check()
    assert "ZZ1000121A1" in tab.search()
    expect(tab.text("No cut-off")).to_be_visible()


def test_every_filter_reaches_the_server(tab):
    tab.text("More filters").click()
    typed = {
        "Published from": "2010",
        "Offices": "zz, XX",
        "Classes": "H01M 10; H05K",
        "Owners": "Thermal, Example; Cell Works",
        "Must contain": "dielectric*",
        "Must not contain": "wax; heat pipe",
    }
    for label, value in typed.items():
        tab.field(label).fill(value)
    tab.field("Kind").select_option("Patents")
    expect(tab.text("6 in use")).to_be_visible()
    filters = {"office": ["zz", "XX"], "classification": ["H01M 10", "H05K"], "must": ["dielectric*"]}
    filters |= {"owner": ["Thermal, Example", "Cell Works"], "without": ["wax", "heat pipe"]}
    filters |= {"after": "2010", "kind": "patent", "top": 20, "corpora": ["public"]}
    shown = tab.search()
    assert json.loads(tab.site.passed[-1][2]) == filters | {"excerpts": True}
    assert len(shown) == 4 and OIL in shown and shown == ids(tab.ask("search", **filters)["hits"])
    tab.field("Inventors or authors").fill("Nobody")
    assert tab.search() == []
    expect(tab.text("Nothing found")).to_be_visible()


def test_marks_refine_a_search_and_do_not_follow_to_another_invention(tab):
    first = tab.search(INVENTION)
    tab.button("Relevant", tab.hit(OIL)).click()
    tab.button("Not relevant", tab.hit(first[0])).click()
    refined = tab.search(button="Refine")
    assert first[0] not in refined
    assert refined == ids(tab.ask("search", text=INVENTION, relevant=[OIL], not_relevant=first[:1], top=20)["hits"])
    expect(tab.button("Relevant", tab.hit(OIL))).to_have_attribute("aria-pressed", "true")
    tab.button(f"Unmark {first[0]}, not relevant").click()
    assert first[0] in tab.search(button="Refine")
    assert tab.search("ice on a rotor blade") == ids(tab.ask("search", text="ice on a rotor blade", top=20)["hits"])
    expect(tab.button("Refine")).to_be_hidden()


def test_a_dropped_draft_is_searched_and_its_text_is_kept_nowhere(tab):
    secret = "Xylophagous"
    addresses = []
    tab.page.on("framenavigated", lambda frame: addresses.append(frame.url))
    script = "text => { const sent = new DataTransfer(); sent.items.add(new File([text], 'idea.txt')); return sent }"
    dropped = tab.page.evaluate_handle(script, f"{secret} {INVENTION}")
    tab.field("Invention").dispatch_event("drop", {"dataTransfer": dropped})
    expect(tab.field("Invention")).to_have_value(f"{secret} {INVENTION}")
    shown = tab.search()
    tab.button("Shortlist all").click()
    tab.button("Side by side", tab.hit(OIL)).click()
    record = tab.ask("documents", ids=[OIL])["documents"][0]
    texts = [{"text": f"{secret} {INVENTION}"}, {"title": record["title"], "abstract": record["abstract"]}]
    cosine = tab.ask("similarity/texts", texts=texts)["cosines"][0][1]
    expect(tab.page.locator(".figure")).to_have_text(f"{cosine:.2f}")
    tab.page.go_back()
    expect(tab.hit(OIL)).to_be_visible()
    assert tab.hits() == shown
    stored = tab.page.evaluate("JSON.stringify([localStorage, sessionStorage, history.state, document.title])")
    assert OIL in stored
    places = [stored, *addresses, *(address for _, address, _ in tab.site.passed), tab.site.server.log.read_text()]
    assert not any(secret.lower() in place.lower() for place in places)


def test_a_failure_is_not_shown_as_no_hits(tab):
    tab.search("US 9,999,999 B2")
    expect(tab.page.get_by_role("alert")).to_contain_text("Unknown id 'US 9,999,999 B2'")
    tab.text("Text or draft").click()
    tab.field("Invention").fill(INVENTION)
    tab.page.route("**/api/v1/search", lambda route: route.abort(), times=1)
    tab.button("Search").click()
    expect(tab.page.get_by_role("alert")).to_contain_text("The server cannot be reached")
    assert BOILING in tab.search(button="Try again")


def test_a_late_reply_does_not_replace_a_newer_one(tab):
    # With aborting out of the way, the first reply really arrives last.
    tab.page.evaluate("""() => {
        const real = fetch;
        const held = new Promise(resolve => { window.release = resolve });
        window.fetch = (address, options) => {
            window.fetch = real;
            return window.late = real(address, { ...options, signal: null }).then(async reply => {
                const body = await reply.json();
                await held;
                return { ok: true, json: () => body };
            });
        };
    }""")
    tab.field("Invention").fill("insulin pump")
    with tab.page.expect_response("**/api/v1/search"):
        tab.button("Search").click()
    expect(tab.text("Searching…")).to_be_visible()
    newer = tab.search(INVENTION)
    tab.page.evaluate("async () => { release(); await late; await new Promise(done => setTimeout(done)) }")
    assert BOILING in newer and tab.hits() == newer


def test_the_shortlist_outlasts_a_reload_and_is_exported(tab):
    tab.search(INVENTION)
    for id in (OIL, "ZZ1000111A1", BOILING):
        tab.button("Shortlist", tab.hit(id)).click()
    tab.page.evaluate("""() => {
        const key = localStorage.key(0);
        localStorage[key] = JSON.stringify([...JSON.parse(localStorage[key]), ["removed-since", ["deleted"]]]);
    }""")
    tab.page.reload()
    tab.open("Shortlist")
    tab.button("Remove ZZ1000111A1").click()
    expect(tab.text("No longer in the corpus")).to_have_count(1)
    workbook = tab.downloaded("Export")
    with workbook.path().open("rb") as file:
        assert [row[0] for row in openpyxl.load_workbook(file).active.values] == ["id", OIL, BOILING]
    tab.field("Format").select_option("CSV")
    table = tab.downloaded("Export")
    assert (workbook.suggested_filename, table.suggested_filename) == ("shortlist.xlsx", "shortlist.csv")
    assert pl.read_csv(table.path())["title"][1] == "Vehicle battery cooled by boiling of a dielectric bath"


def test_a_document_has_its_citations_and_nearest_and_leads_to_a_pair(tab):
    tab.page.goto(f"{tab.site.url}#/document?id=zz+1000108+a1")
    expect(tab.section("Cites")).to_contain_text("ZZ0900001A1")
    tab.settle()
    assert OIL in titled(tab.section("Cites")) and APPLICATION in titled(tab.section("Cited by"))
    assert sorted(titled(tab.section("Family"))) == ["XX2000108A1", "ZZ1000108B1"]
    for kind in ("patent", "paper"):
        nearest = tab.ask("search", like=BOILING, any_date=True, kind=kind, ranking="vector", top=6)["hits"]
        assert titled(tab.section(f"Nearest {kind}s")) == ids(nearest)
    tab.page.get_by_role("link", name=f"compare with {APPLICATION}").click()
    measures = ["cosine", "tfidf", "coupling", "cocitation"]
    [scores] = tab.ask("similarity/pairs", pairs=[[BOILING, APPLICATION]], measures=measures)["scores"]
    expect(tab.page.locator(".figure")).to_have_text([f"{scores[name]:.2f}" for name in measures])
    tab.field("Right: number").fill("doi:10.5555/INVENTED.0006")
    tab.button("Compare").click()
    expect(tab.page.locator("[data-measure=cocitation]")).to_contain_text("Not known")
    assert tab.page.url.endswith(f"#/compare?left={BOILING}&right=doi%3A10.5555%2Finvented.0006")


def test_a_records_markup_stays_text_and_its_script_is_no_link(tab):
    hostile = tab.site.hostile

    def is_inert():
        tab.settle()
        expect(tab.text(hostile.title).first).to_be_visible()
        assert tab.page.locator("main :is(img, b, i, u, script, [href^=javascript])").count() == 0
        assert tab.page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    tab.page.set_viewport_size({"width": 360, "height": 740})
    assert tab.search("zither tuner")[0] == hostile.id
    is_inert()
    tab.button("Shortlist").first.click()
    tab.page.get_by_role("link", name=hostile.title).click()
    expect(tab.page.get_by_role("heading", level=1)).to_have_text(hostile.title)
    is_inert()
    tab.section("Nearest patents").locator(".score").first.click()
    expect(tab.section("Scores")).to_be_visible()
    is_inert()
    tab.open("Shortlist")
    is_inert()
    for name in ("Claim chart", "Overlap", "Map", "Portfolio", "Flows", "Corpora"):
        tab.open(name)
        assert tab.page.evaluate("document.documentElement.scrollWidth <= innerWidth"), name


def test_a_claim_is_charted_from_a_search_and_downloaded(tab):
    tab.search(APPLICATION)
    tab.button("Chart a claim").click()
    tab.field("References").fill("3")
    tab.button("Make the chart").click()
    report = tab.page.frame_locator("iframe").locator("body")
    expect(report).to_contain_text("a plurality of cells immersed in a dielectric liquid")
    expect(report).to_contain_text("2019-03-14")
    assert "immersed in a dielectric liquid" in tab.downloaded("Download the report").path().read_text("utf-8")
    tab.field("Table").select_option("references")
    tab.field("Format").select_option("CSV")
    assert any(id.startswith("ZZ1000108") for id in pl.read_csv(tab.downloaded("Download the table").path())["id"])
    tab.page.reload()
    tab.button("Open your last one").click()
    expect(report).to_contain_text("a plurality of cells")
    tab.button("Discard").click()
    expect(tab.text("No result yet")).to_be_visible()
    with tab.site.server.client(tab.token) as client:
        assert client.get("jobs").json() == []


def test_a_job_that_fails_says_why(tab):
    tab.open("Portfolio")
    tab.field("Owner").fill("Nobody Whatever")
    tab.button("Analyse the portfolio").click()
    expect(tab.page.get_by_role("alert")).to_contain_text("Nobody Whatever")


@pytest.mark.parametrize(
    ("name", "verb", "typed", "sent"),
    [
        ("Overlap", "Find overlaps", {"Product": "A pump", "Patents": "3"}, {"text": "A pump", "top": 3}),
        ("Map", "Draw the map", {"Around these documents": f"{OIL}; {BOILING}"}, {"like": [OIL, BOILING]}),
        ("Flows", "Trace the flows", {"To and from one owner": "Cell Works"}, {"focus": "Cell Works"}),
    ],
)
def test_an_analysis_is_accepted_and_can_be_cancelled(tab, name, verb, typed, sent):
    tab.open(name)
    for label, value in typed.items():
        tab.field(label).fill(value)
    tab.page.route("**/results/*", lambda route: route.request.method == "DELETE" and route.continue_())
    with tab.page.expect_response(f"**/jobs/{name.lower()}") as started:
        tab.button(verb).click()
    assert (started.value.status, started.value.request.post_data_json) == (202, sent | {"corpora": ["public"]})
    expect(tab.page.get_by_role("progressbar")).to_be_visible()
    tab.button("Cancel").click()
    with tab.site.server.client(tab.token) as client:
        until(lambda: client.get("jobs").json() == [])


def test_an_upload_lists_what_it_rejected_and_is_searched_and_deleted(tab):
    tab.open("Corpora")
    tab.field("Name").fill("Our filings")
    tab.field("Documents").set_input_files({"name": "own.csv", "mimeType": "text/csv", "buffer": OWN_RECORDS})
    tab.button("Upload").click()
    card = tab.section("Our filings")
    expect(card.get_by_role("progressbar")).to_be_visible()
    expect(card).to_contain_text("1 added")
    expect(card.get_by_role("row").last).to_contain_text(re.compile("own.csv.*own-2.*2019-13-45"))
    tab.button("Search it", card).click()
    assert tab.search("feeding quokkas") == ["own-1"]
    tab.page.get_by_role("checkbox", name="public").check()
    together = tab.search()
    assert "own-1" in together and len(together) == 20
    tab.page.get_by_role("link", name="Quokka feeder").click()
    tab.page.reload()
    expect(tab.page.get_by_role("heading", level=1)).to_have_text("Quokka feeder")
    tab.open("Corpora")
    tab.page.once("dialog", lambda question: question.accept())
    tab.button("Delete", card).click()
    expect(card).to_be_hidden()
    tab.open("Search")
    assert "own-1" not in tab.search("feeding quokkas")


def test_a_search_needs_no_mouse(tab):
    keys = tab.page.keyboard
    keys.press("/")
    keys.type("heating a rotor blade")
    keys.press("Control+Enter")
    expect(tab.page.locator("#announced")).to_have_text("20 hits")
    for _ in range(30):
        keys.press("Tab")
        if tab.page.evaluate("document.activeElement.textContent") == "Get the code":
            break
    keys.press("Enter")
    keys.press("ArrowRight")
    expect(tab.section("Code")).to_contain_text("library(httr)")
    keys.press("Escape")
    expect(tab.button("Get the code")).to_be_focused()


def test_signing_in_and_out(stranger):
    stranger.sign_in("wrong")
    expect(stranger.page.get_by_role("alert")).to_contain_text("unknown")
    token = stranger.site.token("read")
    stranger.sign_in(token)
    stranger.open("Corpora")
    expect(stranger.text("Your token can only read")).to_be_visible()
    assert token not in stranger.page.evaluate("document.cookie + location + JSON.stringify(localStorage)")
    stranger.button("Sign out").click()
    expect(stranger.field("Access token")).to_be_visible()


def test_a_revoked_token_does_not_cost_the_draft(tab):
    Tokens(tab.site.server.folder).revoke(tab.token)
    tab.search(INVENTION)
    with tab.page.context.expect_page() as opened:
        tab.page.get_by_role("link", name="Sign in, in a new tab").click()
    opened.value.get_by_label("Access token").fill(tab.site.token())
    opened.value.get_by_role("button", name="Sign in").click()
    opened.value.get_by_text("What came before?").wait_for()
    assert BOILING in tab.search(button="Try again")
