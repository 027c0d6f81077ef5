"""Metaheuristic optimization, studies of algorithms, and Relevance Vector Machines.

Each name is imported on first use, so a script pays only for the libraries that it needs.
"""

import lazy_loader

__version__ = "0.2.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
