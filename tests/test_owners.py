import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from antecede.analysis.owners import Owners
from antecede.errors import InputError

# Each line is one owner. The first spelling is the one that should name it.
SPELLINGS = """
General Electric Company | GEN ELECTRIC | GENERAL ELECTRIC CO [US] | GEN ELECTRIC (US)
General Electronics Inc.
International Business Machines Corporation | IBM | INTENATIONAL BUSINESS MACHINES CORPORTION | INT BUSINESS MACH CORP
IBM Japan Ltd. | Res. Lab., IBM Japan Ltd., Tokyo, Japan
Robert Bosch GmbH | BOSCH GMBH ROBERT [DE] | ROBERT BOSCH G.M.B.H.
Eli Lilly and Company | LILLY CO ELI | ELI LILLY & CO.
Kabushiki Kaisha Toshiba | TOSHIBA KK | TOSHIBA CORP | KABUSHIKI KAISHA TOSHIBA AKA TOSHIBA CORPORATION
Toshiba Tec Corporation
Siemens Aktiengesellschaft | SIEMENS AG | SIEMENS A.G. | SIEMENS
Siemens Energy Global GmbH & Co. KG | SIEMENS ENERGY GLOBAL GMBH
Société Générale S.A. | SOCIETE GENERALE
Müller Söhne GmbH | MUELLER SOEHNE GMBH | MULLER SOHNE
Blue Inc.
Blu Inc.
Delta AB | AB DELTA | DELTA AKTIEBOLAG (PUBL)
Delta S.p.A. | DELTA SPA
Merck & Co., Inc. | MERCK & CO INC | MERCK (UNITED STATES)
Merck KGaA | MERCK (GERMANY)
Joint Stock Company "Tvel" | TVEL JSC | OAO TVEL
The Procter & Gamble Company | PROCTER AND GAMBLE CO
Water Pik, Inc. | WATERPIK INC | WATER PIK INC A CORP OF DELAWARE | WATER PIK, INC., A DELAWARE CORPORATION
SAS Inc.
SA Photonics, Inc.
Photonics, Inc.
Dresden University of Technology | UNIV DRESDEN TECH | TECHNISCHE UNIVERSITÄT DRESDEN
Zhejiang University | UNIV ZHEJIANG [CN]
Zhejiang University of Technology | UNIV ZHEJIANG TECHNOLOGY
Nanjing University
Nanning University
University of Utah | Dept. of Comput. Sci., Utah Univ., Salt Lake City, UT, USA | REGENTS OF THE UNIVERSITY OF UTAH
Utah State University
University of Washington | UNIV WASHINGTON | Dept. of Phys., Washington Univ., Seattle, WA, USA
Washington University | Dept. of Phys., Washington Univ., St. Louis, MO, USA
New York University | UNIV NEW YORK
Indian Institute of Technology, Delhi | Dept. of Phys., Indian Inst. of Technol., Delhi, India
Indian Institute of Technology, Bombay
US Secretary of Navy | US NAVY | THE UNITED STATES OF AMERICA AS REPRESENTED BY THE SECERTARY OF THE NAVY
US Secretary of Army
Sydney University of Technology | Fac. of Inf. Technol., Univ. of Technol., Sydney, NSW, Australia
Aachen University of Technology | Visualization Group, Univ. of Technol., Aachen, Germany
Digital Equipment Corp. | Res. Lab., Digital Equipment Corp., Cambridge, MA, USA
Los Alamos Nat. Lab. | Adv. Comput. Lab., Los Alamos Nat. Lab., NM, USA
トヨタ自動車 | トヨタ自動車株式会社
トヨタ車体株式会社
"""
GROUPS = [line.split(" | ") for line in SPELLINGS.strip().splitlines()]


def owners_of(*names):
    return Owners.of(pl.Series([[name] for name in names], dtype=pl.List(pl.String)))


@pytest.fixture(scope="module")
def owners():
    return owners_of(*(name for group in GROUPS for name in group))


def test_spellings_are_grouped_and_owners_kept_apart(owners):
    found = dict(owners.spellings.select("spelling", "owner").rows())
    assert found == {name: group[0] for group in GROUPS for name in group}


def test_namesakes_are_shown_with_what_parts_them():
    names = ["Merck (Germany)", "Merck (United States)"]
    assert sorted(owners_of(*names).spellings["owner"]) == names


def test_a_document_has_each_owner_once(owners):
    given = pl.Series([["SIEMENS AG", "IBM", "SIEMENS"], [], None, ["Inc"]])
    both = ["Siemens Aktiengesellschaft", "International Business Machines Corporation"]
    assert owners.grouped(given).to_list() == [both, [], [], []]
    assert owners_of("Inc", "Co., Ltd.", "--").spellings.is_empty()


@pytest.mark.parametrize(
    ("asked", "meant"),
    [
        ("toshiba", "Kabushiki Kaisha Toshiba"),
        ("bosch", "Robert Bosch GmbH"),
        ("Siemens Energy", "Siemens Energy Global GmbH & Co. KG"),
        ("müller söhne", "Müller Söhne GmbH"),
        ("delta spa", "Delta S.p.A."),
        ("proct*", "The Procter & Gamble Company"),
        ("navy", "US Secretary of Navy"),
    ],
)
def test_the_owner_meant_is_found(owners, asked, meant):
    assert owners.find(asked) == meant


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ("delta", r"fits 2 owners.*Delta AB \(3\); Delta S.p.A. \(2\)"),
        ("zhejiang", "fits 2 owners"),
        ("seimens", "the closest are: Siemens Aktiengesellschaft"),
        ("nyu", "the closest are: New York University"),
        ("", "the largest are"),
    ],
)
def test_none_or_several_is_explained(owners, asked, message):
    with pytest.raises(InputError, match=message):
        owners.find(asked)


PIECES = [
    "Univ.",
    "college",
    "board",
    "Inc",
    "AB",
    "co",
    "of",
    "the",
    ",",
    "(US)",
    "USA",
    "Dept.",
    "ü",
    "*",
    "株式会社",
]


@given(st.lists(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=6).map(" ".join), max_size=5))
def test_any_names_group_alike_in_any_order(names):
    owners = owners_of(*names)
    assert owners.spellings.equals(owners_of(*reversed(names)).spellings)
    assert all(owners.find(owner) == owner for owner in owners.spellings["owner"])


def test_real_names(shared):
    names = pl.read_parquet(shared / "data" / "nuclear_g21" / "documents.parquet")["organisations"]
    owners = Owners.of(names)
    assert set(owners.spellings.filter(owner=owners.find("toshiba"))["spelling"].str.to_lowercase()) >= {
        "kabushiki kaisha toshiba"
    }
    assert len(owners.matching("westinghouse electric")) == 3
