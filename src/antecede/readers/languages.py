"""Two-letter language codes, from the codes and names that sources use."""

import re

_SPELLINGS = """ar ara arabic, cs ces cze czech, da dan danish, de deu ger german ngerman deutsch, el ell gre greek,
en eng english american british usenglish ukenglish, es spa spanish, fa fas per persian, fi fin finnish,
fr fra fre french, he heb hebrew, hu hun hungarian, id ind indonesian, it ita italian, ja jpn japanese,
ko kor korean, nl nld dut dutch, no nor norwegian, pl pol polish, pt por portuguese brazilian, ro ron rum romanian,
ru rus russian, sv swe swedish, tr tur turkish, uk ukr ukrainian, zh zho chi chinese"""
_CODES = {spelling: group.split()[0] for group in _SPELLINGS.split(",") for spelling in group.split()}


def language_code(said: str | None) -> str | None:
    """`EN`, `en-GB`, `eng` and `English` are all `en`. Of several languages, the first counts."""
    word = re.split(r"[\W_]", (said or "").strip().lower())[0]
    return word if len(word) == 2 else _CODES.get(word)
