"""The only place where sources and syncing look at the time or wait, so that a test can stand in for it."""

import datetime
import time

now = time.time
elapsed = time.monotonic
sleep = time.sleep


def today() -> datetime.date:
    return datetime.datetime.fromtimestamp(now(), datetime.UTC).date()
