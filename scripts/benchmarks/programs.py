"""Ordinary NumPy programs, each a loss of its parameters and data. `np` is NumPy, or a library's copy of it."""

from types import ModuleType
from typing import Any


def logistic_regression(np: ModuleType, w: Any, b: Any, x: Any, signs: Any) -> Any:
    return np.mean(np.logaddexp(0, -signs * (x @ w + b))) + 1e-3 * np.dot(w, w)


def curve_fit(np: ModuleType, p: Any, t: Any, y: Any) -> Any:
    height, decay, frequency, phase = p
    return np.mean((height * np.exp(-decay * t) * np.cos(frequency * t + phase) - y) ** 2)


def gaussian_process(np: ModuleType, logs: Any, x: Any, y: Any) -> Any:
    scale, length, noise = np.exp(logs)
    covariance = scale * np.exp(-0.5 * ((x[:, None] - x) / length) ** 2) + noise * np.eye(len(x))
    return 0.5 * y @ np.linalg.solve(covariance, y) + 0.5 * np.linalg.slogdet(covariance)[1]


def rosenbrock(np: ModuleType, x: Any) -> Any:
    return np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)


def log_sum_exp(np: ModuleType, x: Any) -> Any:
    top = np.max(x, axis=1, keepdims=True)
    return top + np.log(np.sum(np.exp(x - top), axis=1, keepdims=True))


def softmax_regression(np: ModuleType, w: Any, b: Any, x: Any, labels: Any) -> Any:
    scores = x @ w + b
    return -np.mean((scores - log_sum_exp(np, scores))[np.arange(len(labels)), labels])


def perceptron(np: ModuleType, w1: Any, b1: Any, w2: Any, b2: Any, w3: Any, x: Any, y: Any) -> Any:
    hidden = np.tanh(np.maximum(x @ w1 + b1, 0) @ w2 + b2)
    return np.mean((hidden @ w3 - y) ** 2)


def recurrent_network(np: ModuleType, w: Any, u: Any, b: Any, steps: Any) -> Any:
    state, loss = np.zeros((steps.shape[1], len(w))), 0
    for x in steps:
        state = np.tanh(state @ w + x @ u + b)
        loss = loss + np.mean(state**2)
    return loss


def predator_and_prey(np: ModuleType, rates: Any, start: Any) -> Any:
    def slope(state: Any) -> Any:
        prey, predators = state
        return np.stack([prey * (rates[0] - rates[1] * predators), predators * (rates[2] * prey - rates[3])])

    state, step = start, 0.05
    for _ in range(10):
        state = state + step * slope(state + step / 2 * slope(state))
    return np.mean((state - 1) ** 2)


def mixture(np: ModuleType, logits: Any, means: Any, log_widths: Any, x: Any) -> Any:
    z = (x[:, None, :] - means) / np.exp(log_widths)
    densities = logits - np.log(np.sum(np.exp(logits))) - np.sum(0.5 * z**2 + log_widths, axis=2)
    return -np.mean(log_sum_exp(np, densities))


def factorisation(np: ModuleType, tastes: Any, traits: Any, users: Any, items: Any, ratings: Any) -> Any:
    guesses = np.einsum("ij,ij->i", tastes[users], traits[items])
    return np.mean((guesses - ratings) ** 2) + 1e-3 * (np.sum(tastes**2) + np.sum(traits**2))


def springs(np: ModuleType, positions: Any, starts: Any, ends: Any) -> Any:
    lengths = np.linalg.norm(positions[starts] - positions[ends], axis=1)
    return 0.5 * np.sum((lengths - 1) ** 2) + 9.8 * np.sum(positions[:, 2])


def hidden_markov_model(np: ModuleType, moves: Any, emissions: Any, symbols: Any) -> Any:
    moves, emissions = (np.exp(logits - log_sum_exp(np, logits)) for logits in (moves, emissions))
    belief, loss = np.ones((symbols.shape[1], len(moves))) / len(moves), 0
    for seen in symbols:
        belief = (belief @ moves) * emissions.T[seen]
        total = belief.sum(axis=1, keepdims=True)
        belief, loss = belief / total, loss - np.mean(np.log(total))
    return loss
