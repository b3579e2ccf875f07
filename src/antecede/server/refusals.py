"""Turning a failure into a status and a message that is safe to send."""

import logging
import traceback

from antecede.errors import AntecedeError, InputError, UnavailableError, UnknownIdError

log = logging.getLogger(__name__)


class RefusalError(AntecedeError):
    """A request that the server itself turns down."""

    def __init__(self, status: int, message: str, retry_after: int | None = None) -> None:
        super().__init__(message)
        self.status, self.retry_after = status, retry_after

    @property
    def headers(self) -> dict[str, str]:
        if self.status == 401:
            return {"WWW-Authenticate": "Bearer"}
        return {} if self.retry_after is None else {"Retry-After": str(self.retry_after)}


def refusal_for(error: BaseException) -> RefusalError:
    if isinstance(error, RefusalError):
        return error
    if isinstance(error, InputError):
        return RefusalError(404 if isinstance(error, UnknownIdError) else 400, str(error))
    if isinstance(error, UnavailableError):
        log.error("the cluster is not available")  # its reason may quote a draft, and names hosts
        return RefusalError(503, "the corpus cannot be reached just now", 10)
    # One that wraps a fault of the disk or of a library names paths, and is not the caller's to mend.
    if isinstance(error, AntecedeError) and error.__cause__ is None:
        return RefusalError(409, str(error))
    log.error("%s", without_message(error))
    return RefusalError(500, "the server failed; its log says where")


def without_message(error: BaseException) -> str:
    """Where it failed, and of what kind. A message may quote a draft."""
    cause = error.__cause__ or error
    reason = f": {cause.strerror}" if isinstance(cause, OSError) and cause.strerror else ""
    return "".join([type(cause).__name__, reason, "\n", *traceback.format_tb(cause.__traceback__)]).rstrip()
