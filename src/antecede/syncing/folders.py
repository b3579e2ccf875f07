"""Adding a watched folder's new and changed files."""

import logging
from pathlib import Path

from antecede.errors import InputError
from antecede.sources.folder import survey
from antecede.syncing.intake import Intake
from antecede.syncing.memory import Subscription

log = logging.getLogger(__name__)


def follow_folder(subscription: Subscription, intake: Intake) -> bool:
    """True if no file had to be left for later. A rejected file is reported once, and read again when it changes."""
    folder = Path(subscription.folder)
    if not folder.is_dir():
        raise InputError("the folder is gone")
    found = survey(folder, subscription.position)
    if found.ready:
        intake.add(*(folder / name for name in found.ready))  # together, since tables may have to be joined
    subscription.position = found.unchanged | found.ready
    if found.unfinished:
        log.warning("%s: left for later, as empty or still being written: %d", folder, found.unfinished)
    return not found.unfinished
