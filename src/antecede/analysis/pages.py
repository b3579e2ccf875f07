"""Reports as single HTML files, which load nothing and run only their own scripts."""

import base64
import hashlib
import os
from collections.abc import Sequence
from datetime import date
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from antecede import writers
from antecede.files import replacing

TEMPLATES = Path(__file__).parent / "templates"


def render(template: str, scripts: Sequence[str] = (), **values: Any) -> str:
    """A template that extends `base.html`. `scripts` name files beside it, which are written into the page."""
    sources = [(TEMPLATES / name).read_text("utf-8") for name in scripts]
    digests = [base64.b64encode(hashlib.sha256(source.encode()).digest()).decode() for source in sources]
    allowed = " ".join(f"'sha256-{digest}'" for digest in digests) or "'none'"
    shell = {"scripts": list(map(Markup, sources)), "allowed_scripts": allowed, "version": version("antecede")}
    return _environment().get_template(template).render(**shell, today=date.today(), **values)


def write_page(html: str, path: str | os.PathLike[str]) -> None:
    writers.check_place(Path(path))
    with replacing(Path(path).resolve()) as partial:
        partial.write_text(html, "utf-8", "replace")


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: "" if value is None else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["thousands"] = "{:,}".format
    return environment
