"""Run recorded MXNet cases through mxops, and print the results by operator."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from conformance.compare import Implementation, disagreement
from conformance.corpus import CORPUS_FOLDER, Case, CorpusError, bundled_corpora, by_operator, read_corpus
from conformance.implementations import Library


def report(path: Path, cases: list[Case], implementation: Implementation) -> int:
    """Print one corpus's table and its failing cases, and return how many failed."""
    groups, failures = by_operator(cases), []
    width = max(map(len, [path.name, *groups]))
    print(f"{path.name:{width}}  cases  gradients  refusals  failed")
    for operator, group in groups.items():
        found = [(case.id, problem) for case in group if (problem := disagreement(case, implementation))]
        gradients = sum(case.input_grads is not None for case in group)
        refusals = sum(case.outputs is None for case in group)
        print(f"{operator:{width}}  {len(group):5}  {gradients:9}  {refusals:8}  {len(found):6}")
        failures += found
    for case_id, problem in failures:
        print(f"FAILED {case_id}: {problem}")
    print()
    return len(failures)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "corpora", nargs="*", type=Path, metavar="CORPUS", help="default: all in tests/data/conformance"
    )
    paths = parser.parse_args(arguments).corpora or bundled_corpora()
    try:
        if not paths:
            raise CorpusError(f"no corpus in {CORPUS_FOLDER}")
        corpora = [(path, read_corpus(path)) for path in paths]
        library = Library()
    except (CorpusError, ImportError) as error:
        print(f"{parser.prog}: {error}", file=sys.stderr)
        return 2
    failed = sum(report(path, cases, library) for path, cases in corpora)
    print(f"{sum(len(cases) for _, cases in corpora)} cases, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
