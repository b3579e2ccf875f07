"""The map command."""


def map_() -> None:
    raise NotImplementedError
