"""The text of a PDF."""

import logging
import re
import unicodedata
from collections import Counter
from pathlib import Path
from typing import Any

import pypdf
from pypdf.errors import LimitReachedError
from pypdf.generic import StreamObject

from antecede.errors import InputError, first_line

MOST_PAGES = 5_000
CONTENT_LIMIT = 32_000_000

log = logging.getLogger(__name__)
# It would print each small flaw that it mends.
logging.getLogger("pypdf").addHandler(logging.NullHandler())

_DRAWING = re.compile(rb"(/[^\s/]{1,127})?\sDo\b")
_ADVICE = "save the draft as plain text or Word (.docx)"


def pdf_text(path: Path, name: str) -> str:
    limits = {f"{codec}_maximum_output_length": CONTENT_LIMIT for codec in ("zlib", "lzw", "run_length", "brotli")}
    with path.open("rb") as stream, pypdf.apply_configuration(None, **limits):
        try:
            reader = pypdf.PdfReader(stream)
            # With no password to open it, a file is only closed to editing.
            if reader.is_encrypted and not reader.decrypt(""):
                raise InputError(f"{name} is a PDF with a password: save a copy without one")
            pages = _page_texts(reader)
        except InputError:
            raise
        except LimitReachedError as error:
            raise InputError(f"{name} is a PDF past a limit ({first_line(error)}): {_ADVICE}") from error
        except Exception as error:  # pypdf raises all of Python's errors on damaged files
            raise InputError(
                f"{name} is a PDF that is damaged or cut short ({first_line(error)}): {_ADVICE}"
            ) from error
    blank = [str(number) for number, page in enumerate(pages, 1) if not page]
    if len(blank) == len(pages):
        raise InputError(f"{name} is a PDF with no text, probably scanned: run OCR on it, or {_ADVICE}")
    if blank:
        log.warning("%s has no text on page %s: drawings, or scans that need OCR", name, ", ".join(blank[:20]))
    return _mended("\n".join(filter(None, pages)))


def _page_texts(reader: pypdf.PdfReader) -> list[str]:
    if len(reader.pages) > MOST_PAGES:
        raise LimitReachedError(f"more than {MOST_PAGES:,} pages")
    size = 0
    known: dict[int, int] = {}
    for page in reader.pages:
        contents = page.get_contents()
        size = _within_limit(size + _drawn_size(b"" if contents is None else contents.get_data(), page, known))
    return [page.extract_text().strip() for page in reader.pages]


def _drawn_size(content: bytes, owner: Any, known: dict[int, int]) -> int:
    """A form is parsed anew each time it is drawn, and can draw other forms."""
    resources = owner.get_inherited("/Resources", None) or {}
    drawable = resources["/XObject"] if "/XObject" in resources else {}  # indexing follows references
    size = _within_limit(len(content))
    for name, times in Counter(_DRAWING.findall(content)).items():
        # A name spelled in some unusual way could be any of them.
        for key in [written] if (written := name.decode("latin-1")) in drawable else drawable:
            form = drawable[key]
            if isinstance(form, StreamObject) and form.get("/Subtype") != "/Image":
                if id(form) not in known:
                    known[id(form)] = 0
                    known[id(form)] = _drawn_size(form.get_data(), form, known)
                size = _within_limit(size + times * known[id(form)])
    return size


def _within_limit(size: int) -> int:
    if size > CONTENT_LIMIT:
        raise LimitReachedError(f"its pages expand to more than {CONTENT_LIMIT // 10**6} MB")
    return size


def _mended(text: str) -> str:
    """Undoes typesetting: ligatures, and hyphens that only break a word which the text also has whole."""
    text = text.encode(errors="replace").decode().replace("\0", "")
    text = re.sub("[\ufb00-\ufb06]", lambda found: unicodedata.normalize("NFKC", found[0]), text)
    words = set(re.findall(r"\w+", text.lower()))

    def joined(found: re.Match[str]) -> str:
        is_one_word = found[2] == "\xad" or (found[1] + found[3]).lower() in words
        return found[1] + ("" if is_one_word else "-") + found[3]

    return re.sub(r"\b([^\W\d]+)([-\xad]) ?\n([^\W\dA-Z]+)", joined, text)
