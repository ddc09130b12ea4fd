"""Record a corpus of cases from the real MXNet. Needs a Python that has MXNet 1.9.1."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from conformance.corpus import CORPUS_FOLDER, SUFFIX, write_corpus
from conformance.makers import CORPORA, draw_requests
from conformance.mxnet_worker import WorkerError
from conformance.recorder import record


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", choices=CORPORA, help="which operators to record")
    parser.add_argument("--seed", type=int, default=1, help="default: that of the bundled corpora")
    parser.add_argument("--out", type=Path, help="default: replace the corpus in tests/data/conformance")
    parser.add_argument("--mxnet2", type=Path, help="a folder with MXNet 2.0.0b1, for the seeds corpus")
    options = parser.parse_args(arguments)
    path = options.out or CORPUS_FOLDER / (options.corpus + SUFFIX)

    try:
        recording = record(draw_requests(options.corpus, options.seed), options.mxnet2)
        for line in recording.left_out:
            print("left out:", line)
        for line in recording.disagreements:
            print("DISAGREEMENT:", line, file=sys.stderr)
        if recording.disagreements:
            print(f"{len(recording.disagreements)} disagreements; nothing written", file=sys.stderr)
            return 1
        write_corpus(path, recording.cases)
    except (WorkerError, OSError) as error:
        print(f"{parser.prog}: {error}", file=sys.stderr)
        return 2
    print(f"{len(recording.cases)} cases written to {path}, {len(recording.left_out)} left out")
    return 0


if __name__ == "__main__":
    sys.exit(main())
