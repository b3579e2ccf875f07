"""Properties of the parsers that we wrote. `--hypothesis-profile fuzz` tries many more cases, new each time."""

from contextlib import suppress
from datetime import date

import polars as pl
from hypothesis import example, given
from hypothesis import strategies as st
from xml_files import read

from antecede.documents import PartialDate
from antecede.documents.claim_elements import elements
from antecede.documents.claims import lineage, parse_claims
from antecede.documents.ids import identify, link, office_of, with_office
from antecede.errors import InputError
from antecede.readers.tables.dates import attempt


def spliced(*pieces, most=14):
    return st.lists(st.sampled_from(pieces) | st.text(max_size=2), max_size=most).map("".join)


DIGITS = st.text("0123456789", min_size=1, max_size=11)
NUMBERS = st.tuples(
    st.sampled_from(["US", "us ", "WO", "JP", "JP-A-", "EP", "KR", "CN", "TW", "AT", "id", "doi:10.1000/", "pmid:"]),
    st.sampled_from(["", "", "D", "RE", "H", "S", "I", "PP", "10-", "20", "0", "3"]),
    st.lists(DIGITS, min_size=1, max_size=3).flatmap(
        lambda parts: st.sampled_from("/-,. ").map(lambda by: by.join(parts))
    ),
    st.sampled_from(["", "A", " A1", "B2", "(A)", "S1", "é", "²"]),
).map("".join)


@given(
    NUMBERS | spliced("US", "JP", "WO", "H", "20", "11", "0", "/", "-", " ", "A1", "https://doi.org/10.1000/", "%41")
)
@example("US02011050985A")
@example("JPH49-6745")
@example("KR2009022646601A")
def test_any_id_has_a_key_that_finds_it_again(spelling):
    key, number, office = identify(spelling)
    assert identify(key)[:2] == (key, number)
    assert key.startswith(number)
    assert pl.select(office_of(pl.lit(key))).item() in (office, None)
    assert (link(spelling) or "https://").startswith("https://")
    assert not (tried := with_office(spelling)) or tried[:2] in ("US", "KR")


@given(st.integers(1_000_000, 13_000_000), st.sampled_from(["", "A", "B1", "B2"]), st.sampled_from(["", " ", "-"]))
def test_a_us_grant_is_one_id_however_it_is_grouped_or_padded(number, kind, gap):
    for digits in (f"{number}", f"{number:,}", f"{number:08}", f"{number:_}".replace("_", " ")):
        assert identify(f"us{gap}{digits}{gap * bool(kind)}{kind.lower()}").key == f"US{number}{kind}"


SPELLINGS = "%Y-%m-%d|%Y%m%d|%Y/%m/%d|%d.%m.%Y|%d/%m/%Y|%d %B %Y|%b %d, %Y|%a, %d %b %Y|%Y-%m-%dT23:59:00Z|%Y年%m月%d日"


@given(st.dates(date(1790, 1, 1), date(2199, 12, 31)), st.sampled_from(SPELLINGS.split("|")))
def test_a_day_is_read_back_from_any_spelling(day, spelling):
    assert attempt(day.strftime(spelling), True) == PartialDate(day.year, day.month, day.day)


@given(spliced("2019", "00", "1", "12", "31", "-", "/", ".", " ", "may", "st", "T1:00", "²", "٣", "9" * 30, most=7))
def test_any_text_is_a_date_or_has_a_cause(text):
    when = attempt(text, False)
    if isinstance(when, PartialDate):
        assert PartialDate.parse(str(when)) == when and when.first_day <= when.last_day
    with suppress(InputError):
        assert f"{PartialDate.parse(text).year:04}" in text


CLAIM_PIECES = (
    *("1. ", "2. ", "3) ", "2-9. ", "Claim 4: ", "l. ", "\n", "\n\n", "; ", ": ", ", and ", "(a) ", "(canceled)", ". "),
    *("A pot comprising ", "The pot of claim 1", " or 2", " to 9999", "of any preceding claim ", "wherein ", "a lid"),
    *("selected from ", "We claim:", "(New) ", "【請求項1】", "٣"),
)


@given(spliced(*CLAIM_PIECES, most=30))
def test_claims_are_quoted_word_for_word_and_no_claim_descends_from_itself(listing):
    claims = parse_claims(listing)
    assert [claim.start for claim in claims] == sorted({claim.start for claim in claims})
    for claim in claims:
        assert listing[claim.start :].startswith(claim.text)
        line = [one.start for one in lineage(claims, claim)]
        assert len(set(line)) == len(line) and line[-1] == claim.start
        assert all(" ".join(listing[one.start :].split()).startswith(one.text) for one in elements(claims, claim))


def record(number):
    return (
        f"PATN\nWKU  0{number}0\nSRC  5\nAPN  1234567\nAPD  19740102\nTTL  Pot {number}\nISD  19760106\nNCL  1\n"
        "INVT\nNAM  Example; Inventor\nCLAS\nICL  A47J 2700\nPRIR\nAPD  19730000\nUREF\nPNO  3000001\nISD  19610900\n"
        "FREF\nPNO  55-81471\nCNT  JPX\nOREF\nPAL  A book.\nABST\nPAL  A pot\n      with a lid.\n"
        "CLMS\nNUM  1.\nPAR  A pot.\n"
    )


APS_PIECES = (
    "\n",
    "\n      ",
    "PATN\n",
    "WKU  ",
    "CLMS\n",
    "NUM  ",
    "ISD  ",
    "NCL  ",
    "ICL  ",
    "PNO  ",
    "9" * 12,
    "D",
    "²",
)


@given(
    st.lists(
        st.tuples(st.integers(0, len(record(3900002))), st.integers(0, 12), spliced(*APS_PIECES, most=3)), max_size=4
    )
)
def test_damage_to_an_aps_record_costs_no_other(tmp_path_factory, edits):
    damaged = record(3900002)
    for at, length, text in edits:
        damaged = damaged[:at] + text + damaged[at + length :]
    # A byte that no text has makes it a binary file, which is refused whole.
    content = record(3900001) + damaged.replace("\0", "") + "\n" + record(3900003)
    documents, _, _ = read(tmp_path_factory.getbasetemp(), content, ".txt")
    titles = {document["id"]: document["title"] for document in documents}
    assert "US3900001A" in titles and (documents[-1]["id"], documents[-1]["title"]) == ("US3900003A", "Pot 3900003")
