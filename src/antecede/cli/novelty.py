"""The novelty command."""


def novelty() -> None:
    raise NotImplementedError
