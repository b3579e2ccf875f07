"""The portfolio command."""


def portfolio() -> None:
    raise NotImplementedError
