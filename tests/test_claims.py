"""Claims as they are really written, and their elements. The claims here are invented."""

import textwrap

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from antecede.documents.claim_elements import elements, own_elements
from antecede.documents.claims import lineage, parse_claims

KETTLE, LID, CUP = "A kettle comprising a spout.", "The kettle of claim {}, with a lid.", "A cup comprising a handle."


def split(claim):
    return [element.text for element in own_elements(parse_claims(claim)[0])]


@pytest.mark.parametrize(
    "number",
    [
        "{}. ",
        "{}) ",
        "{}: ",
        "{} . ",
        "{}.",
        "({}) ",
        "[{}] ",
        "Claim {}. ",
        "[Claim {}]\n",
        "Claim {}\n",
        "**{}.** ",
        "{} ",
        "{}.\t",
        "{}.- ",
        "{}. (Currently amended) ",
        "{}. (Withdrawn) ",
    ],
)
@pytest.mark.parametrize("heading", ["", "What is claimed is:\n", "CLAIMS\r\n\r\n"])
def test_numbering(number, heading):
    texts = [KETTLE, LID.format(1), CUP]
    listing = heading + "\r\n".join(number.format(n) + text for n, text in enumerate(texts, 1))
    claims = parse_claims(listing)
    assert [(claim.number, claim.text, claim.parents) for claim in claims] == [
        (1, KETTLE, ()),
        (2, texts[1], (1,)),
        (3, CUP, ()),
    ]
    assert all(listing[claim.start :].startswith(claim.text) for claim in claims)


@pytest.mark.parametrize(
    "listing",
    [
        f"We claim: 1. {KETTLE} 2. {LID.format(1)} 3. {CUP}",
        f"l. {KETTLE}\n2. {LID.format('l')}\n3. {CUP}",
        f"{KETTLE}\n2. {LID.format(1)}\n3. {CUP}",
        f"1. {KETTLE}\n1. {LID.format(1)}\n1. {CUP}",
        f"{KETTLE}\n\n{LID.format(1)}\n\n{CUP}",
        f"1. {KETTLE}\n2. The kettle of claim\n1. \n3. {CUP}",
        f"1. A method comprising:\n1. Boiling water;\n2. Pouring it; and\n3. Waiting.\n2. {LID.format(1)}\n3. {CUP}",
        f"1. A dye of the formula:\n2. {LID.format(1)}\n3. {CUP}",
        f"1. A kettle as in FIG. 2. It holds 1.5 l.\n2. {LID.format(1)}\n3. {CUP}",
        "1.一种水壶，包括壶嘴。\n2.根据权利要求1所述的水壶，包括壶盖。\n3.一种杯子，包括把手。",  # noqa: RUF001
        "1. Kessel mit Tülle.\n2. Kessel nach Anspruch 1, mit Deckel.\n3. Tasse mit Henkel.",
    ],
)
def test_damaged_and_foreign_lists(listing):
    assert [(claim.number, claim.parents) for claim in parse_claims(listing)] == [(1, ()), (2, (1,)), (3, ())]


@pytest.mark.parametrize(
    "opening",
    [
        "1-14. (canceled)\n",
        "1.-14. (Cancelled) ",
        "1 - 14 (deleted)\n",
        "Claims 1\u201314 (canceled).\n",
        "1 to 14. Cancelled.\n",
        "Claims 1-14 are cancelled.\n",
        "1. (canceled)\n2-14. (canceled)\n",
        "[14. A pot comprising a lid.]\n",
    ],
)
def test_cancelled_claims_are_left_out(opening):
    claims = parse_claims(f"{opening}15. {KETTLE}\n16. (canceled)\n17. {LID.format(15)}\n18.-20. (canceled)")
    assert [(claim.number, claim.text) for claim in claims] == [(15, KETTLE), (17, LID.format(15))]


@pytest.mark.parametrize(
    ("text", "parents"),
    [
        ("The kettle of claim 2wherein it is red.", (2,)),
        ("A kettle as claimed in claims 1 to 3, which is red.", (1, 2, 3)),
        ("The kettle according to claim 1 or claim 3, which is red.", (1, 3)),
        ("The kettle of any one of claims 1, 2, or 3, which is red.", (1, 2, 3)),
        ("Kettle according to any one of the preceding claims, which is red.", (1, 2, 3)),
        ("Kettle according to the preceding claim, which is red.", (3,)),
        ("The kettle of 2, wherein it is red.", (2,)),
        ("A kitchen comprising a sink and the kettle of claim 1.", (1,)),
        ("The kettle of claim, wherein it is red.", ()),
        ("A method of paying an insurance claim, wherein a clerk checks it.", None),
        ("The method of boiling water comprising heating it.", None),
    ],
)
def test_dependence(text, parents):
    claim = parse_claims(f"1. {KETTLE}\n2. {CUP}\n3. {CUP}\n4. {text}")[-1]
    assert (None if claim.independent else claim.parents) == parents


def test_a_dependent_claim_inherits_through_its_broadest_parent():
    claims = parse_claims(
        "1. A kettle comprising: a spout; and a lid.\n2. The kettle of claim 1, wherein the lid is hinged.\n"
        "3. A kettle according to claim 2, further comprising a whistle.\n"
        "4. The kettle of claim 3 or 2, which is red.\n"
        "5. A camping kit comprising a stove and the kettle of claim 1."
    )
    assert [(element.label, element.text) for element in elements(claims, claims[2])] == [
        ("1.pre", "A kettle comprising"),
        ("1.a", "a spout"),
        ("1.b", "a lid"),
        ("2.a", "wherein the lid is hinged"),
        ("3.a", "further comprising a whistle"),
    ]
    assert [claim.number for claim in lineage(claims, claims[3])] == [1, 2, 4]
    assert [element.label for element in elements(claims, claims[4])] == ["1.pre", "1.a", "1.b", "5.pre", "5.a"]


def test_claims_that_refer_to_each_other_end():
    claims = parse_claims(f"1. (canceled)\n2. {LID.format(3)}\n3. {LID.format(2)}\n4. {LID.format(1)}")
    assert [[link.number for link in lineage(claims, claim)] for claim in claims] == [[3, 2], [2, 3], [4]]


@pytest.mark.parametrize(
    "body",
    [
        ": a spout at its side; a hinged lid; and a whistle fixed to the lid.",
        ":a spout at its side;\na hinged lid; and\na whistle fixed to the lid.",
        " a spout at its side, a hinged lid, and a whistle fixed to the lid.",
        " (a) a spout at its side, (b) a hinged lid and (c) a whistle fixed to the lid.",
        ": a. a spout at its side; b. a hinged lid; c. a whistle fixed to the lid.",
        ":\n- a spout at its side\n- a hinged lid\n- a whistle fixed to the lid",
        ": • a spout at its side • a hinged lid • a whistle fixed to the lid",
        ":\na spout at its side,\na hinged lid, and\na whistle fixed to the lid.",
    ],
)
def test_elements_however_they_are_set_apart(body):
    assert split(f"1. A kettle comprising{body}") == [
        "A kettle comprising",
        "a spout at its side",
        "a hinged lid",
        "a whistle fixed to the lid",
    ]


@pytest.mark.parametrize(
    "parts",
    [
        ["A kettle (1) comprising", " a lid (2; 3), ", "characterised in that the lid (2) whistles"],
        ["A method comprising the steps of", ": mixing salt and sugar at 1:2; ", "heating them, ", "whereby they melt"],
        [
            "A drink comprising",
            ": a sugar selected from the group consisting of: glucose; fructose; and lactose; ",
            "water",
        ],
        ["A peptide comprising", ": the sequence of SEQ ID NO: 4; ", "a label"],
        ["A lamp comprising", ": a bulb; ", "a switch worked by: a cord; a lever; or a pedal"],
        ["A lamp comprising", ": a stand; ", "the stand comprising: a foot; ", "a pole"],
    ],
)
def test_what_belongs_together(parts):
    assert split("1. " + "".join(parts) + ".") == [part.strip(" :;,") for part in parts]


def test_wrapping_changes_no_element():
    claim = (
        "1. A kettle comprising: a body of steel, copper, glass and enamel, open at the top; a lid that is hinged, "
        "sprung, sealed and locked to the body; and a whistle, wherein steam sounds the whistle."
    )
    assert len(split(claim)) == 5
    for width in range(20, 90):
        assert split(textwrap.fill(claim, width)) == split(claim), width


PIECES = [
    "1. ",
    "2. ",
    "\n",
    "3-5. (canceled)",
    "A lid",
    " comprising",
    ": ",
    "; ",
    ", ",
    " and ",
    " or ",
    "wherein ",
    "(a) ",
    " of claim 1",
    " a spout",
    ".",
    "(",
    ")",
    "one of",
    "壶",
]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_elements_are_in_order_and_lose_no_word(listing):
    claims = parse_claims(listing)
    for claim in claims:
        own = own_elements(claim)
        assert [element.start for element in own] == sorted({element.start for element in own})
        assert all(" ".join(listing[element.start :].split()).startswith(element.text) for element in own)
        assert sum(element.text.count("spout") for element in own) == claim.text.count("spout")
        assert elements(claims, claim) or not own


def test_real_lists_open_with_a_live_independent_claim(shared):
    listings = pl.read_parquet(shared / "data/pap2pat/documents.parquet")["claims"].drop_nulls()
    cancelled_first = listings.filter(listings.str.contains(r"^1[-. \d]*\(canceled\)"))
    firsts = [parse_claims(listing)[0] for listing in cancelled_first]
    assert len(firsts) > 100
    assert not [claim for claim in firsts if claim.number == 1 or "(canceled)" in claim.text]
    assert sum(claim.independent for claim in firsts) > 0.95 * len(firsts)
