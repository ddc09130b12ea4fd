"""Train skip-gram word vectors with negative sampling, and show some words' nearest neighbours.

Each word has a vector, and a second one for when it is another word's context. Training pulls a word's vector
towards the contexts that it is seen in, and pushes it away from a few random ones.
"""

import argparse
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from pydoc_data.topics import topics

import numpy as np

import mxops

DIMENSIONS = 64
WINDOW = 4  # words on either side that count as context
NEGATIVES = 5  # random contexts for each true one
FEWEST_USES = 5
BATCH = 512
EPOCHS = 20
RATE = 0.05

SIGNS = np.array([1] + [-1] * NEGATIVES, np.float32)


def read_words(path: Path | None = None) -> list[str]:
    """The words of a UTF-8 file, or of the language reference that ships with Python."""
    text = path.read_text("utf-8-sig") if path else " ".join(topics.values())
    return re.findall(r"[^\W\d_]+", text.lower())


@dataclass
class Corpus:
    vocabulary: list[str]  # the most common word first
    text: np.ndarray  # as positions in the vocabulary

    @classmethod
    def from_words(cls, words: list[str]) -> "Corpus":
        vocabulary = [word for word, uses in Counter(words).most_common() if uses >= FEWEST_USES]
        if len(vocabulary) < 2:
            raise ValueError(f"the text needs at least two words that occur {FEWEST_USES} times")
        positions = {word: position for position, word in enumerate(vocabulary)}
        return cls(vocabulary, np.array([positions[word] for word in words if word in positions]))

    def batches(self, rng: np.random.Generator) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """One epoch of centre words, each with a true context followed by the random ones."""
        share = np.bincount(self.text) / len(self.text)
        # Very common words say little about their neighbours, so most of their uses are dropped.
        text = self.text[rng.random(len(self.text)) < np.sqrt(1e-3 / share[self.text])]
        gaps = [gap for gap in range(-WINDOW, WINDOW + 1) if gap]
        pairs = rng.permutation(np.concatenate([np.stack([text, np.roll(text, gap)], 1) for gap in gaps]))
        noise = rng.choice(len(share), (len(pairs), NEGATIVES), p=share**0.75 / np.sum(share**0.75))
        size = min(BATCH, len(share))  # a word that fills a batch would take too large a step
        for start in range(0, len(pairs), size):
            batch = slice(start, start + size)
            yield pairs[batch, :1].copy(), np.hstack([pairs[batch, 1:], noise[batch]])


def initial_tables(vocabulary_size: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    vectors = (rng.random((vocabulary_size, DIMENSIONS), np.float32) - 0.5) / DIMENSIONS
    return vectors, np.zeros_like(vectors)


def loss(vectors: np.ndarray, contexts: np.ndarray, centres: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Low when each centre scores high with its first target and low with the others."""
    centre_rows = mxops.embedding(centres, vectors, sparse_grad=True)
    target_rows = mxops.embedding(targets, contexts, sparse_grad=True)
    scores = mxops.batch_dot(centre_rows, target_rows, transpose_b=True)
    return -mxops.sum(mxops.log(mxops.sigmoid(scores * SIGNS)))


loss_and_gradients = mxops.value_and_grad(loss, argnums=(0, 1))


def train_step(
    vectors: np.ndarray, contexts: np.ndarray, centres: np.ndarray, targets: np.ndarray, optimizer: mxops.optimizer.SGD
) -> float:
    """The gradients hold only the rows in the batch, so a step's time does not depend on the vocabulary."""
    value, gradients = loss_and_gradients(vectors, contexts, centres, targets)
    optimizer.update((vectors, contexts), gradients)
    return value.item()


def train(corpus: Corpus) -> tuple[np.ndarray, list[float]]:
    """The word vectors, and each epoch's mean loss."""
    rng = np.random.default_rng(0)
    vectors, contexts = initial_tables(len(corpus.vocabulary), rng)
    optimizer, losses = mxops.optimizer.SGD(RATE), []
    for epoch in range(EPOCHS):
        optimizer.learning_rate, total, pairs = RATE * (1 - epoch / EPOCHS), 0.0, 0
        for centres, targets in corpus.batches(rng):
            total += train_step(vectors, contexts, centres, targets, optimizer)
            pairs += len(centres)
        losses.append(total / max(pairs, 1))
        print(f"epoch {epoch + 1:2}/{EPOCHS}  loss {losses[-1]:.3f}", flush=True)
    return vectors, losses


def neighbours(corpus: Corpus, vectors: np.ndarray, word: str, count: int = 6) -> list[str]:
    """The words whose vectors point most nearly the same way."""
    directions = mxops.divide(vectors, mxops.sqrt(mxops.sum(mxops.square(vectors), axis=1, keepdims=True)))
    likeness = mxops.dot(directions, directions[corpus.vocabulary.index(word)])
    return [corpus.vocabulary[position] for position in np.argsort(-likeness)[1 : count + 1]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text_file", nargs="?", type=Path, help="UTF-8 text; by default Python's language reference")
    path = parser.parse_args().text_file
    try:
        corpus = Corpus.from_words(read_words(path))
    except (OSError, ValueError) as error:
        parser.error(f"cannot train on {path}: {error}")
    print(f"{len(corpus.text):,} words, {len(corpus.vocabulary):,} distinct; {mxops.get_num_threads()} threads")
    vectors, _ = train(corpus)
    shown = corpus.vocabulary[:200][::-25] if path else ["true", "exception", "integer", "left", "keyword", "global"]
    for word in shown:
        print(f"{word:>12}: {', '.join(neighbours(corpus, vectors, word))}")


if __name__ == "__main__":
    main()
