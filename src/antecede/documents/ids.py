"""One document, many spellings: publication numbers, DOIs and other ids."""

import re
from string import ascii_uppercase
from typing import NamedTuple
from urllib.parse import quote, unquote

import polars as pl

# WIPO ST.3 codes that occur in patent data, and ZZ and XX, which it leaves free and the demo uses.
OFFICES = frozenset(
    """AE AM AP AR AT AU BA BE BG BR BY CA CH CL CN CO CR CS CU CY CZ DD DE DK DO DZ EA EC EE EG EP ES FI FR GB
    GC GE GR GT HK HN HR HU ID IE IL IN IS IT JO JP KE KG KR KZ LT LU LV MA MC MD ME MN MT MW MX MY NI NL NO NZ
    OA PA PE PH PL PT RO RS RU SA SE SG SI SK SM SU SV TH TJ TN TR TT TW UA US UY UZ VN WO XX YU ZA ZM ZW
    ZZ""".split()  # noqa: SIM905
)
# At these offices the same digits under another kind code can be another invention.
KIND_MATTERS = ("CN", "DE", "JP", "KR")

_DOI = re.compile(r"(?:doi:?\s*|(?P<link>(?:https?://)?(?:dx\.|www\.)?doi\.org/))?(?P<doi>10\.\d{4,9}/\S+)", re.I)
# Each scheme's spellings, and where a person can read such a document.
_SCHEMES = {
    "openalex": (r"(?:openalex:\s*|https?://(?:api\.)?openalex\.org/(?:works/)?)(W\d+)", "https://openalex.org/"),
    "pmid": (r"(?:pmid:?\s*|https?://pubmed\.ncbi\.nlm\.nih\.gov/)(\d+)/?", "https://pubmed.ncbi.nlm.nih.gov/"),
    "pmcid": (r"pmcid:\s*(PMC\d+)", "https://pmc.ncbi.nlm.nih.gov/articles/"),
    "corpusid": (r"corpus[ _]?id:\s*(\d+)", "https://api.semanticscholar.org/CorpusID:"),
    "s2": (r"s2:\s*([0-9a-f]{40})", "https://www.semanticscholar.org/paper/"),
    "arxiv": (r"arxiv:\s*(\d{4}\.\d{4,5}|[a-z.-]+/\d{7})(?:v\d+)?", "https://arxiv.org/abs/"),
    "lens": (r"lens:\s*((?:\d{3}-){4}\d\d[\dX])", "https://www.lens.org/"),
}
_SPELLINGS = {scheme: re.compile(pattern, re.I) for scheme, (pattern, _) in _SCHEMES.items()}
_SITES = {"doi": "https://doi.org/"} | {scheme: site for scheme, (_, site) in _SCHEMES.items()}
PAPER_ID = f"^({'|'.join(_SITES)}):"
APPLICATION = "application:"
_PATENT = re.compile(
    r"(?P<office>[A-Z]{2})(?:-(?P<early_kind>[A-Z]\d?)-)??[\s-]*"
    r"(?:(?P<series>RE|PP|[DHST]|(?:(?<=TW)|(?<=TW[ -]))[IM])\.?)?\s*"
    r"(?P<digits>\d[\d\s,./-]*?)[\s-]*(?:\(?(?P<kind>[A-Z]\d?)\)?)?",
    re.ASCII,
)
# How offices break up digits: in thousands, after a year, or as Korea and Japan do.
_GROUPING = re.compile(r"((\d\d|\d{4}) ?/ ?|(19|20)\d\d-|[12]0-\d{4}-)?\d+([,.]\d{3}|\s+\d+)*")
_JAPANESE_GROUPING = re.compile(r"\d\d?-\d+")
# `ID7` or `no-1-23` is somebody's own numbering, and must not be merged with `ID007` or `no-12-3`.
_MIN_DIGITS = 5
_PLAINLY_OFFICES = ("US", "EP", "WO", "JP", "CN", "KR", "GB", "DE", "FR")
_WITHOUT_OFFICE = (
    ("KR", re.compile(r"[12]0-\d{4}-\d{7}( ?[A-Z]\d?)?")),
    ("US", re.compile(r"(\d{1,2},\d{3},\d{3}|\d{7,8}|20\d\d/?\d{7}|(RE|PP|D) ?[\d,]{5,9})( ?[A-Z]\d?)?")),
)


class Identity(NamedTuple):
    """What all spellings of an id share. `key` is `number` plus the kind code, where there is one."""

    key: str
    number: str
    office: str | None = None


def identify(spelling: str) -> Identity:
    """An id that is no publication number and of no known scheme equals only itself."""
    text = spelling.strip()
    if (found := _PATENT.fullmatch(text.upper())) and _is_number(
        text, found["office"], found["digits"], bool(found["kind"])
    ):
        office, kind = found["office"], found["kind"] or found["early_kind"] or ""
        number = office + _settled_serial(office, found["series"] or "", re.findall(r"\d+", found["digits"]))
        if office == "US" and kind in ("S1", "E1"):
            kind = kind[0]
        return Identity(number + kind, number, office)
    if found := _DOI.fullmatch(text):
        text = "doi:" + (unquote(found["doi"]) if found["link"] else found["doi"]).lower()
        return Identity(text, text)
    for scheme, spelling_of in _SPELLINGS.items():
        if found := spelling_of.fullmatch(text):
            text = f"{scheme}:{found[1].lower() if scheme in ('s2', 'arxiv') else found[1].upper()}"
            break
    return Identity(text, text)


def with_office(spelling: str) -> str | None:
    """`6,859,910` as `US6,859,910`: a second try for a typed number whose shape gives its office away."""
    text = spelling.strip().upper()
    return next((office + text for office, shape in _WITHOUT_OFFICE if shape.fullmatch(text)), None)


def _is_number(text: str, office: str, digits: str, has_kind: bool) -> bool:
    if not digits.isdigit() and not (
        _GROUPING.fullmatch(digits) or (office == "JP" and _JAPANESE_GROUPING.fullmatch(digits))
    ):
        return False
    # With a kind code, as `AP1206A`, even a short number is plain enough.
    return text[:2] in _PLAINLY_OFFICES or (
        office in OFFICES and (len(digits) >= _MIN_DIGITS or (has_kind and text.isupper()))
    )


def _settled_serial(office: str, series: str, groups: list[str]) -> str:
    """Dropping zeros can leave what another rule rewrites, and a key must be a spelling of itself."""
    serial = _serial(office, series, groups)
    if [serial] == [series + group for group in groups]:
        return serial
    digits = serial.lstrip(ascii_uppercase)
    return _settled_serial(office, serial.removesuffix(digits), [digits])


def _serial(office: str, series: str, groups: list[str]) -> str:
    digits = "".join(groups)
    if office == "US" and not series and len(digits) in (10, 11) and digits.startswith("20"):
        return digits[:4] + digits[4:].zfill(7)
    if office == "WO":
        return _world_serial(groups)
    if office == "JP":
        return _japanese_serial(series, groups)
    if office == "KR" and len(groups) > 1 and re.fullmatch(r"(19|20)\d\d", groups[-2]):
        return groups[-2] + groups[-1].zfill(7)
    if office == "KR" and len(digits) == 13 and digits.startswith(("10", "20")):
        return digits[2:]
    if len(digits) < _MIN_DIGITS and not series:
        return digits
    if office == "EP":
        return series + digits.lstrip("0").zfill(7)
    return series + (digits.lstrip("0") or "0")


def _world_serial(groups: list[str]) -> str:
    digits = "".join(groups)
    year_length = len(groups[0]) if len(groups) > 1 else 4 if len(digits) >= 9 else 2
    year, serial = digits[:year_length], digits[year_length:]
    if len(year) not in (2, 4) or len(serial) < 4:
        return _world_serial([digits]) if len(groups) > 1 else digits
    century = "" if len(year) == 4 else "19" if year >= "78" else "20"
    return century + year + serial.zfill(6)


def _japanese_serial(era: str, groups: list[str]) -> str:
    digits = "".join(groups)
    split = len(groups) == 2
    if split and len(groups[0]) == 4:
        return groups[0] + groups[1].zfill(6)
    if not era and len(digits) == 9 and digits[0] in "34":  # US examiners' search tool numbers the eras
        return _japanese_serial("S" if digits[0] == "3" else "H", [digits[1:]])
    if not era and len(digits) == 9 and digits.startswith("20"):
        return digits[:4] + digits[4:].zfill(6)
    if era == "H" and not split and digits[:2] > "31":  # Heisei had 31 years, so this year has one digit
        digits = "0" + digits
    # Seven digits with no era letter are a grant's running number; ten begin with a Western year.
    if len(digits) < 3 or not (era or split or len(digits) == 8):
        return era + digits
    year, serial = (groups[0], groups[1]) if split else (digits[:2], digits[2:])
    return f"{era or ('H' if int(year[-2:]) <= 12 else 'S')}{year.zfill(2)}{serial.lstrip('0')}"


def identities(spellings: pl.Series) -> pl.DataFrame:
    """`identify` for a column: `key` and `number`, row for row."""
    distinct = spellings.unique()
    found = [identify(spelling) for spelling in distinct.to_list()]
    columns = {
        "spelling": distinct,
        "key": [one.key for one in found],
        "number": [one.number for one in found],
    }
    known = pl.DataFrame(columns, dict.fromkeys(columns, pl.String))
    return spellings.to_frame("spelling").join(known, "spelling", "left", maintain_order="left").drop("spelling")


def office_of(key: pl.Expr) -> pl.Expr:
    """The office of an `Identity.key`, or null if it is no publication number."""
    key = key.str.replace("^TW[IM]", "TW")
    parts = key.str.extract_groups(r"^([A-Z]{2})(?:RE|PP|[DHST])?(\d+(?:[A-Z]\d?)?)$").struct
    office, plain = parts[0], parts[1].str.contains(rf"[A-Z]|\d{{{_MIN_DIGITS}}}")
    return pl.when(office.is_in(_PLAINLY_OFFICES) | office.is_in(sorted(OFFICES)) & plain).then(office)


def fuller_key(key: str, number: str, within: list[str]) -> pl.Expr:
    """`key`, but one without kind code takes the kind code of its group if the group has just one."""
    with_kind = pl.when(pl.col(key) != pl.col(number)).then(key)
    first, last = with_kind.min().over(within), with_kind.max().over(within)
    return pl.when(first == last).then(first).otherwise(key)


def best_matches(wanted: pl.DataFrame, held: pl.DataFrame) -> pl.DataFrame:
    """The held document that each wanted `key` and `number` refers to: `key`, `id`, `exact` and `choices`.

    The same kind code wins. Otherwise any kind will do, the earliest stage first, except where that could be
    another invention: then `id` is null. Among equal keys, the first in `held` wins.
    """
    exact = pl.col("key") == pl.col("key_held")
    kindless = (pl.col("key") == pl.col("number")) | (pl.col("key_held") == pl.col("number"))
    kind_matters = pl.col("number").str.head(2).is_in(KIND_MATTERS)
    return (
        wanted.select("key", "number")
        .unique()
        .join(held.select("id", "key", "number").with_row_index("place"), "number", suffix="_held")
        .filter(exact | kindless | ~kind_matters)
        .with_columns(exact=exact, choices=pl.len().over("key"), kind_matters=kind_matters)
        .sort("exact", "key_held", "place", descending=[True, False, False])
        .unique("key", keep="first")
        .select(
            "key",
            pl.when(pl.col("exact") | (pl.col("choices") == 1) | ~pl.col("kind_matters")).then("id").alias("id"),
            "exact",
            "choices",
        )
    )


def link(spelling: str) -> str | None:
    """Where a person can read the document, if its id says."""
    key, number, office = identify(spelling)
    if office:
        return f"https://patents.google.com/patent/{key}"
    scheme, _, rest = number.partition(":")
    return _SITES[scheme] + quote(rest) if scheme in _SITES and rest else None
