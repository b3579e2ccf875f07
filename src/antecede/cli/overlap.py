"""The overlap command."""


def overlap() -> None:
    raise NotImplementedError
