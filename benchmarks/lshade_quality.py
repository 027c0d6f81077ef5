"""Our L-SHADE against minionpy's on CEC 2017: python benchmarks/lshade_quality.py.

Both have the paper's 18 members a variable, and 10,000 evaluations for each of 10 variables.
"""

from functools import partial

from search_quality import minion

import swarmkit as sk

if __name__ == "__main__":
    peer = sk.External(partial(minion, algorithm="LSHADE", population_size=180))
    optimizers = {"ours": "lshade", "minionpy": peer}
    study = sk.compare("cec2017:10", optimizers, repeats=15, budget=100_000, reference="ours")
    print(study.reference_table().tail(3).to_string(index=False), study.verdict, sep="\n")
