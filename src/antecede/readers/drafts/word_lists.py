"""Word's automatic numbers, which a file does not hold: they are counted when it is shown."""

import re
from collections import defaultdict
from itertools import islice

from lxml import etree

type Element = etree._Element
type Indexed = dict[str | None, Element]

_LEVELS = 9
_DEEPEST_STYLE = 20
_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40, "x": 10, "ix": 9}
_ROMAN |= {"v": 5, "iv": 4, "i": 1}


def setting(element: Element | None, path: str, attribute: str = "val") -> str | None:
    """An attribute of the element at that path, in whichever of Word's namespaces the file uses."""
    if element is not None and path:
        element = element.find("{*}" + path.replace("/", "/{*}"))
    return None if element is None else element.get(f"{str(element.tag).rpartition('}')[0]}}}{attribute}")


def _indexed(parent: Element | None, tag: str, attribute: str, most: int | None = None) -> Indexed:
    children = () if parent is None else islice(parent.iterfind("{*}" + tag), most)
    return {setting(child, "", attribute): child for child in children}


class Styles:
    def __init__(self, styles: Element) -> None:
        self._styles = _indexed(styles, "style", "styleId")

    def is_heading(self, style: str | None) -> bool:
        # The name is English in every language of Word; the id is not.
        name = setting(self._styles.get(style), "name") or style or ""
        return bool(re.fullmatch(r"title|heading ?\d", name, re.I))

    def numbering(self, style: str | None) -> tuple[str | None, str | None]:
        """The list and level that a style has, or takes from those it is based on."""
        for _ in range(_DEEPEST_STYLE):
            if (found := self._styles.get(style)) is None:
                break
            if number := setting(found, "pPr/numPr/numId"):
                return number, setting(found, "pPr/numPr/ilvl")
            style = setting(found, "basedOn")
        return None, None


class Lists:
    def __init__(self, numbering: Element) -> None:
        self._lists = _indexed(numbering, "num", "numId")
        self._definitions = _indexed(numbering, "abstractNum", "abstractNumId")
        self._by_style = {setting(one, "styleLink"): key for key, one in self._definitions.items()}
        # Lists of one definition count on from each other, unless one says where it starts.
        self._counts: dict[str | None, dict[int, int]] = defaultdict(dict)
        self._begun: set[tuple[str | None, int]] = set()
        self._resolved: dict[str | None, tuple[str | None, Indexed, Indexed]] = {}

    def _resolve(self, chosen: Element) -> tuple[str | None, Indexed, Indexed]:
        """A list's definition, its levels, and what the list overrides of them."""
        key = setting(chosen, "abstractNumId")
        if linked := setting(self._definitions.get(key), "numStyleLink"):
            key = self._by_style.get(linked)
        overrides = _indexed(chosen, "lvlOverride", "ilvl")
        levels = _indexed(self._definitions.get(key), "lvl", "ilvl", _LEVELS)
        for override in overrides.values():
            levels |= _indexed(override, "lvl", "ilvl", 1)
        return key, dict(islice(levels.items(), _LEVELS)), overrides

    def next_label(self, list_id: str | None, given_level: str | None, style: str | None) -> str:
        """Counts a paragraph, and gives what Word shows before it."""
        if (chosen := self._lists.get(list_id)) is None:
            return ""
        if list_id not in self._resolved:
            self._resolved[list_id] = self._resolve(chosen)
        key, levels, overrides = self._resolved[list_id]
        of_style = (depth for depth, level in levels.items() if style and setting(level, "pStyle") == style)
        depth = int(given_level or next(of_style, None) or 0)

        def start(depth: int) -> int:
            override = setting(overrides.get(str(depth)), "startOverride")
            return int(override or setting(levels.get(str(depth)), "start") or 0)

        counts = self._counts[key]
        restarts = (list_id, depth) not in self._begun and setting(overrides.get(str(depth)), "startOverride")
        self._begun.add((list_id, depth))
        counts[depth] = start(depth) if restarts or depth not in counts else counts[depth] + 1
        for deeper in range(max(depth, 0) + 1, _LEVELS):
            counts.pop(deeper, None)

        def shown(found: re.Match[str]) -> str:
            outer = int(found[1]) - 1
            return _written(counts.get(outer, start(outer)), levels.get(str(outer)))

        level = levels.get(str(depth))
        if setting(level, "numFmt") == "bullet":
            return "-"
        return re.sub(r"%(\d)", shown, (setting(level, "lvlText") or "")[:100])


def _written(number: int, level: Element | None) -> str:
    if padded := re.match(r"0{1,8}1", setting(level, "AlternateContent/Choice/numFmt", "format") or ""):
        return str(number).zfill(len(padded[0]))
    form = setting(level, "numFmt") or "decimal"
    written = "" if form == "none" else str(number).zfill(2 if form == "decimalZero" else 1)
    if form.endswith("Letter") and 0 < number < 800:
        written = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    elif form.endswith("Roman") and 0 < number < 4000:
        written = ""
        for numeral, worth in _ROMAN.items():
            times, number = divmod(number, worth)
            written += numeral * times
    return written.upper() if form.startswith("upper") else written
