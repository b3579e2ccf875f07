"""The flows command."""


def flows() -> None:
    raise NotImplementedError
