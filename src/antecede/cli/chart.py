"""The chart command."""


def chart() -> None:
    raise NotImplementedError
