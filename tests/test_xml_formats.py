"""What each XML and patent text format gives. Records written out here are invented."""

import csv
import io
import json
import re

import pytest
from expected import assert_holds, expected_lines, gathered
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from xml_files import article, article_set, batches, exchange, grant, package, read

from antecede.documents.ids import identify
from antecede.errors import InputError
from antecede.readers.patents import ops_json, printed

FOLDERS = [
    *("uspto-grant-xml", "uspto-application-xml", "uspto-v25", "uspto-aps"),
    *("epo-docdb", "epo-ops-xml", "epo-ops-json", "ep-fulltext", "wipo-pct", "pubmed"),
]


@pytest.fixture
def samples(shared):
    return shared / "formats" / "samples"


@pytest.mark.parametrize("folder", FOLDERS)
def test_expected_lines_hold(shared, folder):
    lines = expected_lines(shared, folder)
    assert lines
    for line in lines:
        assert_holds(line, batches(shared / "formats" / line["file"]))


# As printed in the raw files: priority, a class, first owner, first inventor, application, claims, language.
FACTS = {
    "uspto-grant-xml/US06859910.xml":
        ("2000-04-10", "G06F17/21", "Bluestreak.com", "John Charles Croy", "US09832323", 2, "en"),
    "uspto-application-xml/US20050004437A1.xml":
        ("2001-10-26", "A61B5/00", None, "Heiner Kaufmann", "US10830857", 10, "en"),
    "uspto-application-xml/US20010000044A1-pap15.xml":
        (None, "G06F17/60", None, "Wayne W Lin", "US09342866", 21, "en"),
    "uspto-v25/US06336130.xml":
        ("1997-04-08", "G06F15/16", "Telefonaktiebolaget LM Ericsson (publ)", "Thanh Van Do", "US09413215", 22, "en"),
    "uspto-aps/US04347903.txt":
        ("1978-07-10", "G06F7/28", "Shimadzu Corporation", "Shozo Yano", "US06192529", 3, "en"),
    "ep-fulltext/grant-v1-5-1-B1.xml":
        ("2015-09-25", "B65D51/18", "ELC Management LLC", "JACOB, Christophe", "EP16849316", 8, "en"),
    "epo-docdb/AP1206A.xml":
        ("1998-05-22", "A61K9/1652", "BRISTOL MYERS SQUIBB CO", "ULLAR ISMAT", None, 0, "en"),
    "epo-ops-xml/WO2020081771_biblio.xml":
        ("2018-10-17", "A61L2/022", "UWM RES FOUNDATION INC", "WANG YIN", None, 0, "en"),
    "epo-ops-json/EP3623538A1.json":
        ("2018-09-12", "E04B2/8617", "UNIV DRESDEN TECH", "WAGNER JULIANE", None, 0, "de"),
    "wipo-pct/st36-WO2004043551-specimen.xml":
        ("2002-11-13", "A63B57/00", "WORLD GOLF SYSTEMS LTD (GB)", "John THIRKETTLE", "WOGB2003004926", 3, "en"),
}  # fmt: skip


@pytest.mark.parametrize("file", FACTS)
def test_all_that_a_format_has_is_carried_over(samples, file):
    priority, symbol, owner, inventor, application, claims, language = FACTS[file]
    [found], _, _ = gathered(batches(samples / file))
    assert (found["priority_date"] and str(found["priority_date"])) == priority
    assert found["classifications"].count(symbol) == 1
    assert found["organisations"][:1] == [owner] * bool(owner)
    assert (found["inventors"][0], found["language"]) == (inventor, language)
    assert found["other_ids"] == [f"application:{application}"] * bool(application)
    numbers = [line.partition(". ")[0] for line in (found["claims"] or "").splitlines()]
    assert numbers == [str(number + 1) for number in range(claims)]


def test_a_description_keeps_every_character_and_a_paragraph_a_line(samples):
    path = samples / "uspto-grant-xml" / "US11646472.xml"
    [found], _, _ = gathered(batches(path))
    raw = etree.parse(path).find("description")
    assert "".join(found["description"].split()) == "".join(raw.xpath("string()").split())
    assert len(found["description"].split("\n")) == len(raw.xpath(".//*[self::p or self::heading][normalize-space()]"))


def test_markup_joins_and_parts_words_as_on_the_page(tmp_path):
    claim = "<claim num='00001'><claim-text>A pot of:<claim-text>H<sub>2</sub>O</claim-text></claim-text></claim>"
    table = "<p>Sizes<tables><row><entry>1</entry><entry>2</entry></row></tables></p><p>a<br/>b\n &#160;c</p>"
    [found], _, _ = read(tmp_path, grant(1, body=f"<description>{table}</description><claims>{claim}</claims>"))
    assert (found["claims"], found["description"]) == ("1. A pot of: H2O", "Sizes 1 2\na b c")


def test_ops_claims_and_description_merge_into_their_publication(samples, tmp_path, corpus):
    (tmp_path / "1.xml").write_text(package(exchange(1000000, "A press")))
    claims = (samples / "epo-ops-xml" / "EP1000000_claims.xml").read_text("utf-8")
    description = '<description lang="EN"><p>[0001] One.</p><p>[0002] Two.</p></description>'
    (tmp_path / "2.xml").write_text(re.sub("<claims.*</claims>", description, claims, flags=re.S))
    for path in (tmp_path / "1.xml", samples / "epo-ops-xml" / "EP1000000_claims.xml", tmp_path / "2.xml"):
        corpus.add(path, defer_vectors=True)
    [found] = corpus.show("EP1000000").to_dicts()
    assert (found["title"], found["language"], found["description"]) == ("A press", "en", "[0001] One.\n[0002] Two.")
    assert len(found["claims"].splitlines()) == claims.count("<claim-text>") == 11


def test_claims_in_running_text_are_parted_at_the_next_number():
    pieces = ["CLAIMS", "1 . A lid, with", "2.5 mm of cork, as in claim", "1. and more", "2) The lid"]
    assert printed.claims_in(pieces) == "1. A lid, with 2.5 mm of cork, as in claim 1. and more\n2. The lid"


def test_a_service_error_names_its_cause(samples, tmp_path):
    with pytest.raises(InputError, match=r"403.*Fair Use"):
        list(batches(samples / "service-errors" / "ops-403-fair-use.xml"))
    with pytest.raises(InputError, match=r"CLIENT\.CQL: Bad query"):
        read(tmp_path, '<fault xmlns="urn:ops"><code>CLIENT.CQL</code><message>Bad query</message></fault>')
    with pytest.raises(InputError, match=r"CLIENT\.CQL"):
        read(tmp_path, json.dumps({"fault": {"code": {"$": "CLIENT.CQL"}}}), ".json")


def test_an_ops_search_for_numbers_alone_says_what_to_ask_for(tmp_path):
    reply = '<ops:world-patent-data><ops:biblio-search total-result-count="{}"/></ops:world-patent-data>'
    assert read(tmp_path, reply.format(0)) == ([], [], [])
    with pytest.raises(InputError, match="biblio"):
        read(tmp_path, reply.format(7))
    with pytest.raises(InputError, match="biblio"):
        list(ops_json.found({"ops:world-patent-data": {"ops:biblio-search": {"@total-result-count": "7"}}}, "reply"))
    assert not ops_json.recognises({"id": "a", "fault": {}})


def test_withdrawn_records_are_named_and_not_added(tmp_path):
    records = package(exchange(1000001, status="D"), exchange(1000002, status="A"), exchange(7, status="not found"))
    [kept], _, [deleted, unknown] = read(tmp_path, records)
    assert kept["id"] == "EP1000002A1"
    assert "EP1000001A1 as deleted" in deleted.cause
    assert (unknown.record, unknown.cause) == ("record 3 (number 7)", "OPS did not find this number")
    deletions = "<DeleteCitation><PMID>5</PMID><PMID>6</PMID></DeleteCitation>"
    documents, _, rejections = read(tmp_path, article_set(article(4), deletions))
    assert (len(documents), [(r.source, r.record) for r in rejections]) == (
        1,
        [("file.xml", f"pmid:{n}") for n in "56"],
    )


def test_the_sgml_of_2001_reads_as_the_xml_of_2002(samples, tmp_path):
    path = samples / "uspto-v25" / "US06336130.xml"
    sgml = re.sub(r"<\?xml.*?>\s*|/(?=>)", "", path.read_text("utf-8")).replace('DTD="2.5"', 'DTD="2.4"')
    assert "<CITED-BY-OTHER>" in sgml
    documents, citations, _ = gathered(batches(path))
    assert read(tmp_path, sgml * 2) == (documents * 2, citations * 2, [])


@pytest.mark.parametrize("separator", "\t,;")
def test_ep_text_saved_again_with_quotes_reads_alike(samples, tmp_path, separator):
    path, saved = samples / "ep-fulltext" / "text-analytics-EP0600000.txt", io.StringIO()
    rows = (line.split("\t") for line in path.read_text("utf-8").splitlines())
    csv.writer(saved, delimiter=separator, quoting=csv.QUOTE_ALL).writerows(rows)
    assert read(tmp_path, saved.getvalue().replace("EP", "ep.", 1), ".txt") == gathered(batches(path))


def test_wipo_production_layout(tmp_path):
    [found], _, _ = read(
        tmp_path,
        """<wo-international-application-status><wo-bibliographic-data lang="EN">
        <publication-reference><document-id><country>WO</country><doc-number>2031/000044</doc-number><kind>A1</kind>
        <date>20310102</date></document-id></publication-reference>
        <application-reference><document-id><doc-number>PCT/SG2030/000062</doc-number></document-id>
        </application-reference><wo-priority-info><priority-claim><date>20290701</date></priority-claim>
        </wo-priority-info><invention-title lang="FR">Gond</invention-title>
        <invention-title lang="EN">Hinge</invention-title><abstract lang="FR"><p>Il tourne.</p></abstract>
        </wo-bibliographic-data></wo-international-application-status>""",
    )
    assert [found[name] for name in ("id", "title", "abstract", "language")] == [
        "WO2031000044A1",
        "Hinge",
        "Il tourne.",
        "fr",
    ]
    assert (str(found["priority_date"]), found["other_ids"]) == ("2029-07-01", ["application:WOSG2030000062"])


def test_aps_designs_reissues_and_foreign_citations(tmp_path):
    design = "PATN\nWKU  D02428814\nTTL  A lid\nISD  19770104\nDCLM\nPAL  The design,\n      as shown.\n"
    cites = "UREF\nPNO  D.123456\nFREF\nPNO  2,345,678\nCNT  DT\nFREF\nPNO  55-81471\nCNT  JPX\nOREF\nPAL  A book.\n"
    reissue = f"PATN\nWKU  RE028671&\nISD  19760106\n{cites}CLMS\nSTM  I claim:\nNUM  1.\nPAR  A pot.\n"
    documents, citations, rejections = read(tmp_path, "HHHHHT APS1\n" + design + "PATN\nWKU  ?\n" + reissue, ".txt")
    assert [(d["id"], d["claims"]) for d in documents] == [
        ("USD242881S", "1. The design, as shown."),
        ("USRE28671E", "1. A pot."),
    ]
    assert [row["cited"] for row in citations] == ["USD123456", "DE2345678", "JPS5581471", "npl:A book."]
    assert [rejection.record for rejection in rejections] == ["line 9 (number ?)"]


@pytest.mark.parametrize(
    ("issue", "online", "published"),
    [
        ("<MedlineDate>1998 Dec-1999 Jan</MedlineDate>", "", "1998"),
        ("<MedlineDate>2000 Nov 15-30</MedlineDate>", "", "2000-11"),
        ("<MedlineDate>Summer 2017</MedlineDate>", "", "2017"),
        ("<Year>2018</Year><Month>Feb</Month><Day>3</Day>", "", "2018-02-03"),
        ("<Year>2018</Year><Month>02</Month>", "<Year>2017</Year><Month>11</Month><Day>05</Day>", "2017-11-05"),
    ],
)
def test_a_paper_is_published_when_it_first_appears(tmp_path, issue, online, published):
    [found], _, _ = read(tmp_path, article_set(article(1, issue=issue, more=f"<ArticleDate>{online}</ArticleDate>")))
    assert str(found["publication_date"] or found["publication_period"]) == published


def test_pubmed_books_and_references(tmp_path):
    listed = '<ArticleIdList><ArticleId IdType="doi">10.1000/OTHER</ArticleId></ArticleIdList>'
    references = f"<ReferenceList><Reference>{listed}</Reference><Reference><Citation>A book</Citation></Reference>"
    book = """<PubmedBookArticle><BookDocument><PMID>2</PMID><Book><BookTitle>Hinges</BookTitle>
    <PubDate><Year>1993</Year></PubDate><AuthorList Type="editors"><Author><LastName>Editor</LastName></Author>
    </AuthorList></Book><AuthorList><Author><CollectiveName>A Panel</CollectiveName></Author></AuthorList>
    </BookDocument></PubmedBookArticle>"""
    [paper, whole], citations, _ = read(tmp_path, article_set(article(1, data=references + "</ReferenceList>"), book))
    assert (paper["id"], [row["cited"] for row in citations]) == ("pmid:1", ["doi:10.1000/other", "npl:A book"])
    assert (whole["id"], whole["title"], whole["authors"], whole["year"]) == ("pmid:2", "Hinges", ["A Panel"], 1993)


TYPED = {
    "US20070243625": [("US", "2007/0243625"), ("US", "2007/243625"), ("", "US-A1- 2007 243 625")],
    "USD271298": [("US", "D. 271298"), ("US", "Des. 271,298"), ("US", "D0271298", "S")],
    "USRE28123": [("US", "Re. 28,123"), ("US", "RE028123", "E")],
    "USPP1234": [("US", "P.P. 1234")],
    "WO0250933": [("WO", "02/50933"), ("WO", "WO 02/050933 A2"), ("WO", "WO-02/50933"), ("WO", "W0 2002-050933")],
    "EP0111213": [("EP", "111213"), ("EP", "0 111 213 A1"), ("EP", "EP-A-0111213"), ("", "EP-A2- 0 111 213")],
    "JPH04275387": [
        *(
            ("JP", typed)
            for typed in ("04-275387", "4-275387", "HEI 4-275387", "A-4-275387", "H04/275387", "404275387")
        ),
        ("JP", "4275387", "", "19920900"),
        ("", "JP-A- 4 275 387"),
        ("", "JP-A- H04 275 387"),
    ],
    "JPS5581471": [("JP", "55-081471"), ("JP", "SHO 55-81471"), ("JP", "5581471", "A", "19800600")],
    "JP4275387": [("JP", "4275387", "B2", "20090600")],
    "JP2001031302": [("JP", "2001-31302"), ("JP", "2001 031302"), ("", "JP-A- 2001 031 302")],
    "KR20010000249": [("KR", "10/2001-00249"), ("KR", "2001-0000249"), ("KR", "1020010000249")],
    "KR100688702": [("KR", "10-0688702")],
    "DE19812345": [("DE", "198 12 345"), ("DE", "198 12 345.6")],
    "CN202128028": [("", "CN-U- 202 128 028")],
}


@pytest.mark.parametrize("own", TYPED)
def test_a_typed_number_equals_the_offices_own(own):
    assert {identify(printed.cited_patent(*typed)).number for typed in TYPED[own]} == {identify(own).number}


@given(
    st.sampled_from(["", "US", "JP", "WO", "KR", "EP", "DE"]),
    st.text("0129٢² -/.,AHDPCT", max_size=16),
    st.text(max_size=4),
)
def test_any_typed_number_gives_one_word(office, number, other):
    assert " " not in printed.cited_patent(office, number, other, other).removeprefix("npl:")


def test_classes_in_every_layout():
    layouts = [
        "G06F 1516",
        "G06F015/16",
        "G06F  15/16        20060101AFI",
        "G06F  15/    16    A I",
        "7G 06F  15/16   A",
    ]
    assert printed.classes([*layouts, "0101", "C07C10352", "A61K 31495"]) == ["G06F15/16", "C07C103/52", "A61K31/495"]
