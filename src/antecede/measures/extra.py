"""Topics, OASIS and plots stand on libraries that are too large for the default install."""

from importlib.util import find_spec

from antecede.errors import ModelError


def require(*modules: str) -> None:
    if missing := [name for name in modules if not find_spec(name)]:
        raise ModelError(
            f"topics, learned metrics and plots need the topics extra, for {', '.join(missing)}: "
            "in Antecede's folder, run pip install '.[topics]'"
        )
