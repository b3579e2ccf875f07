"""The neighbours command."""


def neighbours() -> None:
    raise NotImplementedError
