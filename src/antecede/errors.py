"""Errors whose message is one line meant for the user."""


class AntecedeError(Exception):
    """Base of every error that Antecede raises on purpose."""


class InputError(AntecedeError, ValueError):
    """A file, query or option cannot be used as given."""


class UnknownIdError(InputError):
    """An id names no document, or more than one."""


class CorpusError(AntecedeError):
    """The corpus is missing, empty, busy, damaged or cannot be written."""


class UnavailableError(CorpusError):
    """The cluster cannot be reached, or cannot give a whole answer. That may pass."""


class ModelError(AntecedeError):
    """A model cannot be fetched or run, or is not the corpus's."""


def first_line(error: BaseException) -> str:
    """A library's error, cut down to fit in one of our messages."""
    return str(error).strip().partition("\n")[0][:300] or type(error).__name__
