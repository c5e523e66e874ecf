"""Check theorems of the form "this transformer runs that algorithm in context".

The names are loaded when first used, so that the command line starts at once.
"""

import importlib.util
from typing import TYPE_CHECKING, Any

from .version import VERSION as __version__  # noqa: F401

if TYPE_CHECKING:
    from .public import *  # noqa: F403


def _public() -> Any:
    return importlib.import_module("attnproof.public")


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        submodule = name.startswith("_") or importlib.util.find_spec(f"attnproof.{name}") is not None
        if name == "__all__" or not submodule:
            try:
                return getattr(_public(), name)
            except AttributeError:
                pass
        raise AttributeError(f"module 'attnproof' has no attribute '{name}'")

    def __dir__() -> list[str]:
        return [*_public().__all__, "__version__"]
