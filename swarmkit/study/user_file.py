"""Objectives and optimizers from a user's own file: `file.py:name`."""

import sys
import traceback
import types
from pathlib import Path
from typing import Any

import cloudpickle


class UserFiles:
    """Runs each file once for a study, so that the next study sees any edit."""

    def __init__(self) -> None:
        self._modules: dict[Path, types.ModuleType] = {}

    def find(self, use: str) -> Any:
        """What `file.py:name` names, or None if `use` has another form."""
        file, _, name = use.rpartition(":")
        if use.endswith(".py"):
            raise ValueError(f"say what to take from that file, as in {use}:name")
        if not file.endswith(".py"):
            return None
        path = Path(file).expanduser().resolve()
        if path not in self._modules:
            self._modules[path] = _run(path)
        module = self._modules[path]
        if getattr(module, name, None) is None:
            offered = [key for key, value in vars(module).items() if callable(value)]
            raise ValueError(f"{file} defines no {name!r}; it has {', '.join(offered) or 'none'}")
        return getattr(module, name)


def _run(path: Path) -> types.ModuleType:
    source = path.read_bytes()
    # Under a name of our own, a file called objectives.py or random.py hides nothing. For the
    # same reason its folder comes last on the path.
    module = types.ModuleType(f"swarmkit_user_{path.stem.replace('.', '_')}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    before = set(sys.modules)
    try:
        exec(compile(source, path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == str(path)]
        where = f"{path}{lines[-1] if lines else ''}"
        raise ValueError(f"cannot run {where}: {type(error).__name__}: {error}") from error
    # Workers on a cluster need not see the file, or the files beside it that it imports.
    for imported in [module, *(sys.modules[name] for name in set(sys.modules) - before)]:
        if (file := getattr(imported, "__file__", None)) and Path(file).parent == path.parent:
            cloudpickle.register_pickle_by_value(imported)
    return module
