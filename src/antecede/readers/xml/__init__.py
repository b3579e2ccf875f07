"""XML of every office and service: split into records, parsed safely, and read on all cores."""

from collections.abc import Iterator
from pathlib import Path

from antecede.documents import Batch


def read_xml(path: Path, name: str) -> Iterator[Batch]:
    """The records of a file, in order. Raises `InputError` if it is of no known format or is a service's error."""
    # Late, because the formats are built from this package's parts.
    from antecede.readers.xml.reading import batches

    return batches(path, name)
