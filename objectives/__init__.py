"""The catalogue of objectives: `get` makes one by name, `names` lists them, `register` adds one."""

from swarmkit.registry import objective as get
from swarmkit.registry import objective_names as names
from swarmkit.registry import register_objective as register

__all__ = ["get", "names", "register"]
