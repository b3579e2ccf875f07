"""The command line: parse, call, present. Nothing heavy is imported until a command runs."""

import atexit
import errno
import gc
import os
import sys

from antecede.errors import AntecedeError, first_line

INTERRUPTED = 130


def main() -> None:
    """Run a command. Every failure that we foresee is one line on standard error."""
    from antecede.cli.commands import app

    atexit.register(_skip_last_collection)
    try:
        app()
    except AntecedeError as error:
        _fail(str(error))
    except BrokenPipeError:
        os._exit(0)  # the reader, such as `head`, has what it wanted
    except SystemExit as stop:
        if stop.code == INTERRUPTED:
            _fail("interrupted; what was stored is kept, and the same command goes on from there", INTERRUPTED)
        raise
    except OSError as error:
        if error.errno == errno.ENOSPC:
            _fail("the disk is full; no file was changed")
        _fail(f"{error.strerror}: {error.filename}" if error.strerror and error.filename else first_line(error))


def _skip_last_collection() -> None:
    """Python would spend half a second collecting the libraries' objects as it ends."""
    if "torch" not in sys.modules:  # whose Triton prints what was not collected as leaks
        gc.freeze()


def _fail(message: str, status: int = 1) -> None:
    from antecede.cli.terminal import printable

    sys.stderr.write(f"error: {printable(message)}\n")
    sys.exit(status)
