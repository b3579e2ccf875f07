"""The files that a path stands for, and which of them only accompany the data."""

import os
import re
from collections.abc import Collection
from pathlib import Path, PurePosixPath

from antecede.errors import InputError

STANDARD_INPUT = Path("-")

_COMPANION_SUFFIXES = (
    *(".dtd", ".ent", ".mod", ".xsd", ".xsl", ".xslt", ".css", ".js", ".sql", ".py", ".sh", ".bat", ".crc"),
    *(".tif", ".tiff", ".png", ".jpg", ".jpeg", ".gif", ".bmp", ".svg", ".eps", ".ico", ".img"),
    # The chemical structures and formulas that come with USPTO drawings.
    *(".cdx", ".mol", ".nb"),
    *(".md5", ".sha", ".sha1", ".sha256", ".sha512", ".sig"),
)
_COMPANION_NAME = re.compile(
    r"(read_?me([._-].*)?|(licen[cs]e|copying|changelog|release[ _-]?notes|(md5|sha\d*|check)sums?)(\.\w+)?"
    r"|thumbs\.db|desktop\.ini|_success|i?p[ga]b?\d+(lst\.txt|rpt\.html?))"
)
_INDEX_NAME = re.compile(r"(.*[ _-]index|index([ _-].*)?|toc|manifest|contents|catalog|volumeid|statistics.*)(\.\w+)?")


def files_at(path: Path) -> list[Path]:
    """The path itself, or the files below a folder, sorted, without hidden ones and those of a corpus."""
    if path != STANDARD_INPUT and not path.exists():
        raise InputError(f"{path} does not exist")
    if path == STANDARD_INPUT or not path.is_dir():
        return [path]
    if _is_corpus(path):
        raise InputError(f"{path} is a corpus: export it, and add that file")

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename} cannot be read: {error.strerror}") from error

    found: list[Path] = []
    visited = {path.resolve()}
    for folder, folders, names in os.walk(path, onerror=refuse, followlinks=True):
        below = {Path(folder, name).resolve(): name for name in sorted(folders) if not is_hidden(name)}
        folders[:] = [name for real, name in below.items() if real not in visited and not _is_corpus(real)]
        visited.update(below)
        files = (Path(folder, name) for name in names if not is_hidden(name))
        # A pipe would wait for ever, but a broken link deserves its error.
        found += [file for file in files if file.is_file() or not file.exists()]
    if not found:
        raise InputError(f"{path} holds no files")
    return sorted(found)


def is_hidden(name: str) -> bool:
    return any(part.startswith((".", "~$")) or part == "__MACOSX" for part in PurePosixPath(name).parts if part != "..")


def accompanies(name: str, neighbours: Collection[str] = ()) -> bool:
    """Whether a file in a folder or archive is plainly no data. A PDF beside XML of its name is a facsimile."""
    path = PurePosixPath(name.lower())
    return (
        path.suffix in _COMPANION_SUFFIXES
        or bool(_COMPANION_NAME.fullmatch(path.name))
        or (path.suffix == ".pdf" and any(name[:-3] + suffix in neighbours for suffix in ("xml", "XML")))
    )


def may_be_index(name: str) -> bool:
    """Such a file is read if it holds records, and skipped if not."""
    path = PurePosixPath(name.lower())
    return path.suffix not in (".md", ".docx", ".pdf") and bool(_INDEX_NAME.fullmatch(path.name))


def _is_corpus(folder: Path) -> bool:
    return (folder / "documents.lance").is_dir() or ((folder / "locks").is_dir() and (folder / "corpus.json").exists())
