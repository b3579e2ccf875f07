"""Running a reader in a process of its own, under a cap on memory and time."""

import subprocess
import sys

_PROGRAM = """
import resource, sys
from pathlib import Path
from antecede.errors import InputError
from antecede.readers.drafts import read_draft
from antecede.readers.json_formats import read_known_json
from antecede.readers.papers import bibtex, ris
from antecede.readers.text import TextFile

resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
for path in map(Path, sys.argv[1:]):
    try:
        read = {".json": read_known_json, ".bib": bibtex.read, ".ris": ris.read}.get(path.suffix)
        if not read:
            print(len(read_draft(path)), "characters")
            continue
        batches = list(read(TextFile.at(path, path.name)))
        rejections = [str(one) for batch in batches for one in batch.rejections]
        print(sum(len(batch.documents) for batch in batches), "read", *rejections)
    except InputError as error:
        print(error)
"""


def outcomes(*paths):
    """A line for each file: how many documents were read and what was rejected, or the error."""
    done = subprocess.run([sys.executable, "-c", _PROGRAM, *paths], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.splitlines()
