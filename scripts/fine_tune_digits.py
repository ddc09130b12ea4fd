"""Teach a digit reader that MXNet trained to read negatives too, and save it as a checkpoint that MXNet opens.

The model and its data are described in tests/data/models/digits/README.md.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import mxops

FOLDER = Path(__file__).resolve().parents[1] / "tests/data/models/digits"
FULL_INK = 16
BATCH = 32
EPOCHS = 8
RATE = 0.05
MOMENTUM = 0.9


def read_digits(part: str) -> tuple[np.ndarray, np.ndarray]:
    """The images and labels of "train" or "test"."""
    with np.load(FOLDER / "digits.npz") as digits:
        return digits[f"{part}_images"].astype(np.float32), digits[f"{part}_labels"]


def accuracy(model: mxops.Model, images: np.ndarray, labels: np.ndarray) -> float:
    (probabilities,) = model(data=images)
    return float(np.mean(probabilities.argmax(1) == labels))


def progress(model: mxops.Model) -> str:
    images, labels = read_digits("test")
    plain, negative = accuracy(model, images, labels), accuracy(model, FULL_INK - images, labels)
    return f"held-out digits {plain:6.1%}  their negatives {negative:6.1%}"


def fine_tune(model: mxops.Model, images: np.ndarray, labels: np.ndarray) -> None:
    """Stochastic gradient descent with momentum. It changes the arrays of `model.params` in place."""
    states = model.symbol.list_auxiliary_states()
    weights = {name: weight for name, weight in model.params.items() if name not in states}
    run = model.symbol.bind(model.params, grad_req=dict.fromkeys(weights, "write"))
    optimizer = mxops.optimizer.SGD(RATE, momentum=MOMENTUM)
    rng = np.random.default_rng(0)
    for epoch in range(EPOCHS):
        optimizer.learning_rate, losses = RATE * (1 - epoch / EPOCHS), []
        for batch in rng.permutation(len(images))[: len(images) // BATCH * BATCH].reshape(-1, BATCH):
            # A training pass also moves BatchNorm's means and variances.
            (probabilities,) = run.forward(data=images[batch], softmax_label=labels[batch], is_train=True)
            losses.append(-np.log(mxops.pick(probabilities, labels[batch]) + 1e-12).mean())
            optimizer.update(weights, run.backward())
        print(f"epoch {epoch + 1}/{EPOCHS}  {progress(model)}  loss {np.mean(losses):.3f}", flush=True)


def save_checkpoint(model: mxops.Model, prefix: Path) -> None:
    states = model.symbol.list_auxiliary_states()
    stored = {f"{'aux' if name in states else 'arg'}:{name}": value for name, value in model.params.items()}
    model.symbol.save(f"{prefix}-symbol.json")
    mxops.save_params(f"{prefix}-{EPOCHS:04}.params", stored)
    print(f"saved; MXNet opens it with mx.model.load_checkpoint({str(prefix)!r}, {EPOCHS})")


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", nargs="?", type=Path, default="build/digits", help="default: %(default)s")
    prefix = parser.parse_args(arguments).prefix
    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        parser.error(f"cannot save to {prefix}: {error}")
    model = mxops.load_model(FOLDER / "model-symbol.json", FOLDER / "model-0000.params")
    print(f"at first   {progress(model)}")
    images, labels = read_digits("train")
    fine_tune(model, np.concatenate([images, FULL_INK - images]), np.tile(labels, 2))
    save_checkpoint(model, prefix)


if __name__ == "__main__":
    main()
