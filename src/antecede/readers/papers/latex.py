"""The LaTeX of a BibTeX field as plain text.

pylatexenc is asked about one command at a time. Given a whole field it is slow, and takes the bare `%` and `&`
that abstracts are full of for a comment and a table.
"""

import re
import unicodedata
from functools import cache, lru_cache
from typing import Any

_ACCENT = r"""\\(?:[`'^"~=.]|[uvHcdbkr](?![a-zA-Z])) ?(?:\{ ?\\?[a-zA-Z]? ?\}|\\[ij](?![a-zA-Z]) ?|[a-zA-Z])"""
_COMMAND = re.compile(_ACCENT + r"|\\[a-zA-Z]+\*? ?|\\.|[{}]")
_MATHS = re.compile(r"(?<!\\)\$([^$]{0,500}?[^$\s\\])\$(?!\d{2})")
_TIE = re.compile(r"(?<=[^\s\\(])~(?=\S)")
_LIGATURES = {"---": "\u2014", "--": "\u2013", "``": "\u201c", "''": "\u201d"}


def plain(latex: str) -> str:
    text = " ".join(latex.split())
    if "$" in text:
        text = _MATHS.sub(lambda found: "{" + re.sub(r"(?<!\\)[_^]", "{}", found[1]) + "}", text)
    if "~" in text:
        text = _TIE.sub(" ", text)
    text = _COMMAND.sub(lambda found: _meaning(found[0]), text)
    for typed, shown in _LIGATURES.items():
        text = text.replace(typed, shown)
    return text


@lru_cache(4096)
def _meaning(command: str) -> str:
    name = command[1:].strip("* ")
    if command in "{}" or name in ("-", "/", "(", ")", "relax"):
        return ""
    if not re.fullmatch(_ACCENT, command):
        if not name.isalpha():
            return name if name and name in "%&_#${}" else " "
        known = _converter().latex_context.get_macro_spec(name)
        shown = known.simplify_repl if known else None
        # A command with arguments leaves them standing; an unknown one such as \LaTeX leaves its name.
        if isinstance(shown, str) and (shown == "%" or "%" not in shown):
            return shown
        return "" if name.islower() else command[1:]
    return unicodedata.normalize("NFC", _converter().latex_to_text(command))


@cache
def _converter() -> Any:
    from pylatexenc.latex2text import LatexNodes2Text

    return LatexNodes2Text()
