"""Some jobs stand on libraries that are too large for the default install."""

from importlib.util import find_spec

from antecede.errors import ModelError


def require(extra: str, purpose: str, *modules: str) -> None:
    if missing := [name for name in modules if not find_spec(name)]:
        raise ModelError(
            f"{purpose} needs the {extra} extra, for {', '.join(missing)}: pip install 'antecede[{extra}]'"
        )
