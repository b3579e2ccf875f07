from datetime import date

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from antecede.documents import PartialDate
from antecede.documents.ids import identify, link, with_office
from antecede.documents.passages import passages
from antecede.documents.terms import class_path
from antecede.errors import InputError
from antecede.ingest.families import is_english

SPELLINGS = {
    "US20110002889A1": ["US 2011/0002889 A1", "US2011002889A1", "us-2011002889-a1", "US-A1- 2011 002 889"],
    "US6859910B2": ["US06859910B2", "US 6,859,910 B2", "US6859910 (B2)", "US-6859910-B2"],
    "US10420960B2": ["US 10,420,960 B2"],
    "USD680199S": ["USD0680199S1", "US D680,199 S"],
    "USRE43210E": ["USRE043210E1"],
    "USPP12345": ["US PP012345"],
    "EP0600083": ["EP 600 083", "ep600083"],
    "WO1999013800": ["WO99/13800", "WO9913800"],
    "WO2002054790A1": ["WO02054790A1", "WO 02/54790 A1"],
    "WO2014114885A1": ["WO-A1-2014/114885"],
    "JPH08179521": ["JP8-179521", "JP08179521", "JPH8179521", "JP408179521"],
    "JP2001031302A": ["JP 2001-31302 A", "JP200131302A"],
    "TWI123456B": ["TW I123456 B", "TW-I123456-B"],
    "JPS582167U": ["JP58002167U"],
    "JP2006147056A": ["JP 2006-147056 A"],
    "JP3456789B2": ["JP 3456789 B2"],
    "KR20080034874A": ["KR 10-2008-0034874 A", "KR 2008-34874 A", "KR 10-2008-034874 A"],
    "doi:10.1000/abc(1)": ["10.1000/ABC(1)", "DOI: 10.1000/Abc(1)", "https://doi.org/10.1000/abc%281%29"],
    "openalex:W123": ["https://openalex.org/W123", "OpenAlex:w123"],
    "AP1206A": ["AP 1206 A"],
    "DE102012004785A1": ["DE 10 2012 004 785 A1"],
    "pmid:42": ["PMID: 42"],
}


@pytest.mark.parametrize(("key", "spellings"), SPELLINGS.items())
def test_spellings_share_a_key(key, spellings):
    assert {identify(spelling).key for spelling in [key, *spellings]} == {key}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("USD680199", "US680199"),
        ("EP1000000A1", "EP1000000B1"),
        ("doc-1", "DOC-1"),
        ("007", "7"),
        ("AB01", "AB1"),
        ("US01", "US1"),
        ("pa-1-1234", "pa-11-234"),
        ("ID001", "ID1"),
        ("NO-1-23", "NO-12-3"),
    ],
)
def test_different_documents_keep_different_keys(one, other):
    assert identify(one).key != identify(other).key


def test_a_number_without_office_is_tried_with_the_one_its_shape_shows():
    typed = ["6,859,910", "06859910", "2011/0002889", "10-2008-0034874"]
    numbers = ["US6859910", "US6859910", "US20110002889", "KR20080034874"]
    assert [identify(with_office(text)).number for text in typed] == numbers
    assert with_office("123") is None


NUMBERS = st.from_regex(
    r"(US|WO|JP|EP|KR|CN|AT) ?(D|RE|H)?0?[1-9][0-9]{1,3}[/ ,-]?[1-9][0-9]{2,6}(A1|B|S1)?", fullmatch=True
)


@given(NUMBERS | st.text())
def test_a_key_is_a_spelling_of_itself(spelling):
    key = identify(spelling).key
    assert identify(key).key == key


def test_links():
    assert link("US2011002889A1") == "https://patents.google.com/patent/US20110002889A1"
    assert link("doi:10.1000/a<b>#c") == "https://doi.org/10.1000/a%3Cb%3E%23c"
    assert link("my-note") is None


def test_a_partial_date_is_a_span():
    february = PartialDate.parse("20200200")
    assert (str(february), february.first_day, february.last_day) == (
        "2020-02",
        date(2020, 2, 1),
        date(2020, 2, 29),
    )
    assert PartialDate.parse(2020).last_day == date(2020, 12, 31)


@pytest.mark.parametrize("text", ["03/04/2020", "2020-02-30", "2020-00-05", "soon", ""])
def test_what_is_not_a_date_is_refused(text):
    with pytest.raises(InputError, match="is not a date"):
        PartialDate.parse(text)


def test_class_paths():
    assert class_path("g21c 19/285") == ["G", "G21", "G21C", "G21C19", "G21C19/28", "G21C19/285"]
    assert class_path("G21C0019/00")[-1] == "G21C19"
    assert class_path("376/100") == ["376", "376/100"]


@given(st.text("ab .\n", max_size=400), st.integers(5, 60))
def test_passages_lose_nothing_and_fit(text, limit):
    pieces = passages(text, limit)
    assert "".join("".join(pieces).split()) == "".join(text.split())
    assert all(0 < len(piece) <= limit for piece in pieces)


@pytest.mark.parametrize(
    ("title", "english"),
    [
        ("PROCESSO PARA PRODUZIR BIOMASSA DE LEVEDURA", False),
        ("Verfahren zur Herstellung von Ethanol", False),
        ("Ein Ventil", False),
        ("Dispositif de chauffage", False),
        ("Fermentação alcoólica", False),
        ("De-icing mat", True),
        ("De novo protein design", True),
        ("Café furniture", True),
        ("Nozzle of the de Laval type", True),
    ],
)
def test_the_language_of_a_bare_title_is_guessed(title, english):
    record = pl.DataFrame({"title": title}).with_columns(abstract=pl.lit(None, str), language=pl.lit(None, str))
    assert record.select(is_english()).item() == english
