"""How long work reports its progress without knowing who watches."""

from collections.abc import Callable

Progress = Callable[[str, int, int | None], None]
"""Called with a task's name, the units done, and the total where it is known."""


def unwatched(task: str, done: int, total: int | None) -> None:
    """The `Progress` to use when nobody watches."""
