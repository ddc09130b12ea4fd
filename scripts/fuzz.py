"""Call every operator of the table with seeded random attributes, shapes, strides and indices.

A call must be refused cleanly, or give one answer whatever the layouts and the thread count. scripts/sanitize.py
runs this under AddressSanitizer and UBSan.
"""

import argparse
import faulthandler
import random
import sys
import traceback
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

import mxops
from conformance.corpus import Case, bundled_corpora, read_corpus
from fuzzing.calls import draw_call
from fuzzing.checks import check

SECONDS_FOR_A_ROUND = 120


def recorded_cases() -> dict[str, list[Case]]:
    cases = defaultdict(list)
    for path in bundled_corpora():
        for case in read_corpus(path):
            if case.outputs is not None:
                cases[case.operator].append(case)
    return cases


def fuzz(names: Sequence[str], seed: int, rounds: range, verbose: bool) -> int:
    """Print each finding, and return their number."""
    cases, accepted, findings = recorded_cases(), 0, []
    # A bounds check that fails inside a loop without the GIL cannot raise.
    sys.unraisablehook = lambda failure: findings.append(failure) or sys.__unraisablehook__(failure)
    for number in rounds:
        faulthandler.dump_traceback_later(SECONDS_FOR_A_ROUND, exit=True, file=sys.__stderr__)
        rng, op = random.Random(f"{seed}/{number}"), mxops.get_op(names[number % len(names)])
        call = draw_call(rng, op, cases[op.name])
        if verbose:
            print(f"round {number}: {call}", flush=True)
        try:
            accepted += check(rng, call)
        except Exception as error:
            findings.append(error)
            print(f"FAILED round {number}: {call}: {error!r}", flush=True)
            if verbose:
                traceback.print_exc()
    faulthandler.cancel_dump_traceback_later()
    print(f"{len(rounds)} rounds on {len(names)} operators: {accepted} accepted, {len(findings)} findings")
    return len(findings)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("operators", nargs="*", help="default: every forward operator, each with its gradient")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rounds", type=int, default=20_000)
    parser.add_argument("--first", type=int, default=0, help="the round to start at; each is seeded on its own")
    parser.add_argument("--verbose", action="store_true", help="print each call before making it, to place a crash")
    options = parser.parse_args()
    try:
        names = [mxops.get_op(name).name for name in options.operators]
    except KeyError as error:
        parser.error(error.args[0])
    names = names or [name for name in mxops.list_ops() if not mxops.get_op(name).is_backward]
    rounds = range(options.first, options.first + options.rounds)
    with mxops.num_threads(1), np.errstate(all="ignore"):
        return 1 if fuzz(names, options.seed, rounds, options.verbose) else 0


if __name__ == "__main__":
    sys.exit(main())
