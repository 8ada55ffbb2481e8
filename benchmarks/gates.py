"""The five gates side by side in `GateSelector`, and the correlated gate's two modes in `train`."""

import time
from functools import partial

import numpy as np
import problems
from suites import FIRST_PLANTED_SEED, parser_with_tables, planted_suites, print_table, real_suites

from minigate import GateSelector
from minigate.estimators.gate_selector import GATES
from minigate.nn import MLP, CorrelatedGate, StochasticGate, train


def measure(gate, cases, repeats):
    """The mean score, and the CPU seconds for one fit of each problem."""
    scores, seconds = [], 0.0
    for make in cases.values():
        for repeat in range(repeats):
            case, start = make(repeat), time.process_time()
            selector = GateSelector(k=case.k, gate=gate, random_state=repeat).fit(case.X, case.y)
            seconds += (time.process_time() - start) / repeats
            scores.append(case.score(selector.get_support(indices=True)))
    return f"{np.mean(scores):.3f} ({seconds:.1f} s)"


def copies_kept(make_gate, seed):
    """How many of each set of three copies `train` keeps, and how many other columns."""
    table = problems.plant(problems.STANDARD["copies"], FIRST_PLANTED_SEED + seed)
    model = MLP(50, outputs=2, random_state=seed)
    selected = set(train(model, make_gate(50), table.X, table.y, random_state=seed).selected)
    counts = [len(group & selected) for group in table.groups]
    return counts, len(selected) - sum(counts)


def main():
    planted = planted_suites()
    columns = {
        "standard": (planted["standard"], 10),
        "hard, extreme, rough": (planted["hard"] | planted["extreme"] | planted["rough"], 3),
        "six real": (real_suites(parser_with_tables(__doc__).parse_args().tables)["six real"], 3),
    }
    rows = [[gate, *(measure(gate, *column) for column in columns.values())] for gate in GATES]
    print_table(["gate", *columns], rows)

    rows, together = [], partial(CorrelatedGate, mode="together")
    makers = {"stochastic": StochasticGate, "representative": CorrelatedGate, "together": together}
    for name, make_gate in makers.items():
        counts, others = zip(*(copies_kept(make_gate, seed) for seed in range(10)), strict=True)
        rows.append([name, *np.bincount(np.ravel(counts), minlength=4), sum(others)])
    print_table(["copies kept of a set", "0", "1", "2", "3", "other columns kept"], rows)


if __name__ == "__main__":
    main()
