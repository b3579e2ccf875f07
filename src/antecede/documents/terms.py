"""Classes and names in the one form in which they are stored for filtering and asked for."""

import re
import unicodedata

_SYMBOL = re.compile(r"([A-HY])(?:(\d\d)(?:([A-Z])(?:0*(\d{1,4})(?:[/:](\d{1,6}))?)?)?)?")
# Scripts written without spaces: each character counts as a word.
UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_NAME_WORD = re.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+\*?")
_UNDECOMPOSED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe", "'": "", "\u2019": ""})


def class_path(code: str) -> list[str]:
    """A class and all above it, widest first: `G21C 19/285` gives G, G21, G21C, G21C19, G21C19/28, G21C19/285."""
    symbol = "".join(code.upper().partition("(")[0].split()).rstrip("*/")
    found = _SYMBOL.fullmatch(symbol)
    if not found:
        return list(dict.fromkeys([symbol.partition("/")[0], symbol]))
    *upper, subgroup = found.groups("")
    path = ["".join(upper[: level + 1]) for level in range(4) if upper[level]]
    if subgroup.strip("0"):  # /00 is the main group itself
        path += [f"{path[-1]}/{subgroup[:digits]}" for digits in range(min(2, len(subgroup)), len(subgroup) + 1)]
    return path


def name_words(name: str) -> list[str]:
    """A name's words without case, accents or punctuation. A closing `*` is kept, for filters."""
    letters = (c for c in unicodedata.normalize("NFKD", name.casefold()) if not unicodedata.combining(c))
    return _NAME_WORD.findall("".join(letters).translate(_UNDECOMPOSED))
