"""The twins command."""


def twins() -> None:
    raise NotImplementedError
