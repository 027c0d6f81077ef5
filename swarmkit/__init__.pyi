# The public names. Type checkers read this file, and `__init__.py` imports from it on demand.

from .command import Command as Command
from .integration.scipy_method import scipy_method as scipy_method
from .integration.search_cv import SwarmSearchCV as SwarmSearchCV
from .objective import Objective as Objective
from .objective import Outcome as Outcome
from .optimizers.annealing import SimulatedAnnealing as SimulatedAnnealing
from .optimizers.auto import Auto as Auto
from .optimizers.base import Optimizer as Optimizer
from .optimizers.base import Problem as Problem
from .optimizers.base import Scored as Scored
from .optimizers.bees import ABC as ABC
from .optimizers.cmaes import CMAES as CMAES
from .optimizers.de import DE as DE
from .optimizers.external import External as External
from .optimizers.foa import FOA as FOA
from .optimizers.ga import GA as GA
from .optimizers.gwo import GWO as GWO
from .optimizers.lfoa import LFOA as LFOA
from .optimizers.lshade import LSHADE as LSHADE
from .optimizers.nsga2 import NSGA2 as NSGA2
from .optimizers.pso import PSO as PSO
from .optimizers.random_search import RandomSearch as RandomSearch
from .optimizers.woa import WOA as WOA
from .rvm.estimators import RVC as RVC
from .rvm.estimators import RVR as RVR
from .search.front import Front as Front
from .search.journal import read_journal as read_journal
from .search.least_squares import least_squares as least_squares
from .search.minimize import maximize as maximize
from .search.minimize import minimize as minimize
from .search.pareto import pareto as pareto
from .search.result import Result as Result
from .search.search import Search as Search
from .space.variables import Bits as Bits
from .space.variables import Choice as Choice
from .space.variables import Float as Float
from .space.variables import Int as Int
from .space.variables import Permutation as Permutation
from .study.compare import compare as compare
from .study.results import Study as Study
from .tables.model_file import load_model as load_model
from .tuning.tuned import TunedRVC as TunedRVC
from .tuning.tuned import TunedRVR as TunedRVR

__version__: str
