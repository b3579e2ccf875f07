"""Finding a draft's title, abstract, claims and description by their headings."""

import re
from collections.abc import Collection, Iterator

_NAMES = {
    "title": r"(?:invention |working )?title(?: of (?:the )?invention)?|titel|bezeichnung|titre",
    "abstract": r"abstract(?: of (?:the )?(?:disclosure|invention))?|zusammenfassung|abrégé",
    "claims": r"(?:the |patent |draft |listing of (?:the )?)?claims|(?:we|i|i/we) (?:hereby )?claim(?: as follows)?|"
    r"(?:what|that which) (?:is|we|i) claim(?:ed)?(?: is| are)?|the invention claimed is|it is claimed|"
    r"(?:patent|schutz)?ansprüche|revendications",
    "description": r"description|specification|beschreibung",
}
# These belong to the description, and stay in it.
_SUBHEADINGS = (
    r"(?:(?:technical )?field|background(?: art)?|(?:brief )?summary|(?:brief |detailed )?description|disclosure)"
    r"(?: of [\w ()-]{1,50})?|cross[- ]references? to [\w ()]{1,40}|(?:prior|related) art|introduction|"
    r"drawings|figures|examples|references|sequence listing|notes|(?:key ?words|index terms)(?: ?[:\u2014].*)?"
)
_HEADING = re.compile("|".join(f"(?P<{part}>{names})" for part, names in _NAMES.items()) + f"|{_SUBHEADINGS}", re.I)
_RUN_IN = re.compile(r"(?P<name>[^:\u2014]{4,40}?)[*_ ]{0,3}[:\u2014][*_]{0,2} ?(?P<rest>.+)")
_OUTLINE_NUMBER = re.compile(r"^(?:\d{1,2}[.)]?|[IVX]{1,4}[.)]|[A-H][.)]|\(\d\d\)) ")
_RULE = re.compile(r"[-=_* ]{3,}")
_CLAIM_START = re.compile(r"(?:claim \d+ ?[.:)]|claim \d+$|\d+ ?[.)](?!\d)|\[claim \d+\])", re.I)
_ITEM_START = re.compile(r"\[\d+\]|\(?\w{1,3}[.)] |[-*•|]")
_LONGEST_TITLE = 500
_FULL_LINE = 40


def sections(draft: str, styled: Collection[str] = ()) -> dict[str, str | None]:
    """Every line lands in one part; only the parts' own headings and Markdown's marks are left out."""
    parts: dict[str, list[str]] = {part: [] for part in _NAMES}
    current, opening = "description", None
    for number, (line, is_marked) in enumerate(_lines(draft, styled)):
        named, rest = _heading(line)
        if named:
            current = named
        elif _ends(current, parts[current], line, is_marked):
            current = "description"
        if number == 0 and not named and len(line) <= _LONGEST_TITLE:
            opening = is_marked
        parts[current].append(rest)
        if rest and (is_marked or (named and rest == line)):
            parts[current].append("")
            current = "description" if current == "title" else current
    if not any(parts["title"]) and opening is not None:
        parts["title"] = _opening_title(parts["description"], opening)
    return {
        "title": " ".join(filter(None, parts["title"])) or None,
        "abstract": " ".join(filter(None, parts["abstract"])) or None,
        "claims": _claims(parts["claims"]) or None,
        "description": _paragraphs(parts["description"]) or None,
    }


def _ends(part: str, so_far: list[str], line: str, is_marked: bool) -> bool:
    """A title is one paragraph. Other parts run up to the next heading, and a claim may have one of its own."""
    if part == "title":
        return bool(so_far and so_far[-1]) and not _runs_on(so_far[-1], line)
    return is_marked and not (part == "claims" and _CLAIM_START.match(line))


def _lines(draft: str, styled: Collection[str]) -> Iterator[tuple[str, bool]]:
    """Each line from the first with words on, and whether it is marked as a heading."""
    lines = [" ".join(line.split()) for line in draft.splitlines()]
    started = False
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        hashed = re.match(r"#{1,6} ", line)
        bare = "" if _RULE.fullmatch(line) else line.strip("# ") if hashed else line
        if bare.startswith(("**", "__")) and bare.endswith(bare[:2]) and bare.count(bare[:2]) == 2:
            bare = bare[2:-2].strip()
        if started := started or bool(bare):
            yield bare, bool(bare) and bool(hashed or line in styled or following.startswith("==="))


def _heading(line: str) -> tuple[str | None, str]:
    """The part that this line opens, if any, and what of the line belongs in it."""
    words = _OUTLINE_NUMBER.sub("", line.lstrip("*_"))
    # The last word of a wrapped sentence can be "claims." too.
    if words[:1].islower() and words.endswith("."):
        return None, line
    if found := _HEADING.fullmatch(words.strip("*_:. ")):
        return (found.lastgroup, "") if found.lastgroup else ("description", line)
    if (run_in := _RUN_IN.match(words)) and (found := _HEADING.fullmatch(run_in["name"])):
        return (found.lastgroup, run_in["rest"].strip()) if found.lastgroup else ("description", line)
    return None, line


def _opening_title(lines: list[str], is_marked: bool) -> list[str]:
    """Takes the first line for a title unless it reads as running text."""
    if not is_marked and lines[0].endswith((".", ",", ";", ":")):
        return []
    length = 1
    while not is_marked and length < len(lines) and _runs_on(lines[length - 1], lines[length]):
        length += 1
    if length > 1 and (length > 3 or lines[length - 1].endswith(".")):
        length = 0 if lines[1][0].islower() else 1
    title, lines[:length] = lines[:length], []
    return title


def _runs_on(line: str, following: str) -> bool:
    """Whether the line break is only where the page was full."""
    if not line or not following or _ITEM_START.match(following):
        return False
    return following[0].islower() or (len(line) >= _FULL_LINE and line[-1] not in ".!?:|。")


def _paragraphs(lines: list[str]) -> str:
    pieces = (
        (" " if _runs_on(before, line) else "\n") + line
        for before, line in zip(["", *lines], lines, strict=False)
        if line
    )
    return "".join(pieces).strip()


def _claims(lines: list[str]) -> str:
    if not any(map(_CLAIM_START.match, lines)):
        return _paragraphs(lines)
    pieces, before = [], ""
    for line in filter(None, lines):
        # A wrapped line can begin with the number of the claim that it refers to.
        starts = _CLAIM_START.match(line) and not before.lower().endswith((" claim", " claims", " or", " to"))
        pieces.append(("\n" if starts else " ") + line)
        before = line
    return "".join(pieces).strip()
