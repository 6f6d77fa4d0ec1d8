"""Lists what programs may rely on. `python -m tests.released.interface` pins it, given torch."""

import importlib
import inspect
from pathlib import Path

from ioukit.cli import TASKS, commands
from ioukit.metrics.registry import registry_of

PINNED = Path(__file__).with_name("interface.txt")
MODULES = ("ioukit", "ioukit.ops", "ioukit.plots", "ioukit.compat", "ioukit.torch")
_MADE_BY_FUNCTIONS = ("Result", "Table", "Comparison", "History")


def of_module(name):
    module = importlib.import_module(name)
    for member in module.__all__:
        yield from _described(f"{name}:{member}", getattr(module, member))


def of_commands():
    for name in commands.list_commands(None):
        yield f"command:{name}"
        for parameter in commands.get_command(None, name).params:
            yield from (f"command:{name} {flag}" for flag in parameter.opts if flag[0] == "-")
    yield from (f"metric:{task} {metric.usage}" for task in TASKS for metric in registry_of(task))


def _described(name, value):
    yield name
    if inspect.isfunction(value):
        yield from _parameters(name, value)
    elif inspect.ismodule(value):
        for member in value.__all__:
            yield from _described(f"{name}.{member}", getattr(value, member))
    elif inspect.isclass(value) and not issubclass(value, Exception):
        own = {k for base in value.__mro__ if "ioukit" in base.__module__ for k in vars(base)}
        if "__init__" in own and value.__name__ not in _MADE_BY_FUNCTIONS:
            yield from _parameters(name, value.__init__)
        for member in sorted(k for k in own if not k.startswith("_")):
            yield from _described(f"{name}.{member}", getattr(value, member))


def _parameters(name, function):
    """A line for each, so that a new one changes none. A keyword has no place to keep."""
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        where = "*" if parameter.kind is parameter.KEYWORD_ONLY else place
        if parameter.name != "self":
            yield f"{name}({where}: {parameter.replace(annotation=parameter.empty)})"


if __name__ == "__main__":
    lines = [*of_commands(), *(line for module in MODULES for line in of_module(module))]
    PINNED.write_text("\n".join(lines) + "\n", encoding="utf-8")
