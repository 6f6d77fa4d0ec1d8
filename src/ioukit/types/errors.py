"""The one family of exceptions, and the one warning."""

import importlib
import re
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType

_FILTERS = threading.RLock()
_FLAG = re.compile(r"(?<![\w/-])--([a-z]+(?:-[a-z]+)*)")


class IoukitError(Exception):
    """Anything that ioukit refuses. The message names the cause and the way out."""

    def __init__(self, message: str = "", *details: object) -> None:
        super().__init__(message, *details)
        # Messages serve the command line too. A note shows only in a traceback.
        if flags := dict.fromkeys(_FLAG.findall(message)):
            keywords = ", ".join(f"{name.replace('-', '_')}=" for name in flags)
            self.add_note(f"In Python, options are keywords: {keywords}")


class InputError(IoukitError, ValueError):
    """A file or an array is broken, ambiguous or does not fit its partner."""


class OptionError(IoukitError, ValueError):
    """An option, a metric or a lookup in a result is unknown or has an unusable value."""


class IoukitWarning(UserWarning):
    """Something was inferred from the input, or looks like a mistake. Results list these too."""


@contextmanager
def silenced() -> Iterator[None]:
    """Hides a library's warnings. Two threads at once could leave the filters so for good."""
    with _FILTERS, warnings.catch_warnings(action="ignore"):
        yield


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        package = module.partition(".")[0]
        raise IoukitError(f"{purpose} needs {package}: pip install 'ioukit[{extra}]'") from error
