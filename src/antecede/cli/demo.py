"""The demo command."""

import shlex
import sys
from importlib import resources
from pathlib import Path
from shutil import which
from typing import TYPE_CHECKING, Annotated

from typer import Argument, echo

from antecede.cli.search import present
from antecede.cli.terminal import opened, show, text
from antecede.errors import CorpusError, UnknownIdError

if TYPE_CHECKING:
    from antecede import Corpus

INVENTION = (
    "A battery pack for an electric vehicle in which the cells are immersed in a dielectric liquid that boils on a "
    "hot cell and condenses on a cooled lid, so that thermal runaway does not spread"
)
APPLICATION = "ZZ1000120A1"
PRIORITY_DATE = "2019-03-14"


def demo(
    corpus: Annotated[str, Argument(metavar="[CORPUS]", help="Where to build it.")] = "antecede-demo",
) -> None:
    """Build a corpus of invented records and search it."""
    records = resources.files("antecede") / "demo"
    with opened(corpus, create=True) as built:
        if built.store.exists() and not _holds_demo(built):
            raise CorpusError(
                f"{corpus} is another corpus, and invented records must not mix with it; name a new folder"
            )
        built.add(Path(str(records / "documents.jsonl")), citations=Path(str(records / "citations.csv")))
        facts = built.info()
        report = built.report(INVENTION, before=PRIORITY_DATE, top=5)
    show(
        text(f"Built {corpus} from {facts['documents']} records, all of them invented."),
        "",
        text(f"Invention: {INVENTION}", "italic"),
    )
    present(report)
    program = "antecede" if which("antecede") else shlex.quote(sys.argv[0])
    folder = shlex.quote(corpus)
    echo(
        f"""
Try next:
  {program} search {folder} "heating a rotor blade to shed ice" --kind patent
  {program} search {folder} --like {APPLICATION}
  {program} show {folder} {APPLICATION}
  {program} add my-corpus documents.csv --citations citations.csv"""
    )


def _holds_demo(corpus: Corpus) -> bool:
    try:
        corpus.show(APPLICATION)
    except UnknownIdError:
        return False
    return True
