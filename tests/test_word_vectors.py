import sys

import numpy as np
import pytest

import mxops
import word_vectors


@pytest.fixture(scope="module")
def trained():
    corpus = word_vectors.Corpus.from_words(word_vectors.read_words())
    return corpus, *word_vectors.train(corpus)


def test_loss_falls(trained):
    _, _, losses = trained
    assert losses[-1] < 0.75 * losses[0]


@pytest.mark.parametrize(
    ("word", "neighbour"), [("true", "false"), ("exception", "raised"), ("left", "right"), ("keyword", "positional")]
)
def test_related_words_end_up_near_each_other(trained, word, neighbour):
    corpus, vectors, _ = trained
    assert neighbour in word_vectors.neighbours(corpus, vectors, word, count=10)


def test_a_step_matches_the_gradient_worked_out_by_hand():
    rng = np.random.default_rng(1)
    vectors, contexts = rng.normal(0, 0.3, (2, 7, word_vectors.DIMENSIONS)).astype(np.float32)
    centres, targets = rng.integers(7, size=(9, 1)), rng.integers(7, size=(9, len(word_vectors.SIGNS)))
    margins = word_vectors.SIGNS * np.einsum("bd,btd->bt", vectors[centres[:, 0]], contexts[targets])
    pulls = 0.1 * word_vectors.SIGNS / (1 + np.exp(margins))
    wanted_vectors, wanted_contexts = vectors.copy(), contexts.copy()
    np.add.at(wanted_vectors, centres[:, 0], np.einsum("bt,btd->bd", pulls, contexts[targets]))
    np.add.at(wanted_contexts, targets, pulls[..., None] * vectors[centres])

    loss = word_vectors.train_step(vectors, contexts, centres, targets, mxops.optimizer.SGD(0.1))

    assert loss == pytest.approx(np.log1p(np.exp(-margins)).sum(), rel=1e-5)
    np.testing.assert_allclose(vectors, wanted_vectors, atol=1e-6)
    np.testing.assert_allclose(contexts, wanted_contexts, atol=1e-6)


def run_on(path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["word_vectors.py", str(path)])
    word_vectors.main()


def test_a_small_repetitive_file_saved_on_windows_trains(tmp_path, monkeypatch, capsys):
    path = tmp_path / "text.txt"
    path.write_bytes("Der Bär frisst Honig.\r\nDer Hase frisst Möhren.\r\n".encode("utf-8-sig") * 500)
    run_on(path, monkeypatch)
    printed = capsys.readouterr().out
    assert "4,000 words, 6 distinct" in printed
    assert "bär" in printed
    assert "nan" not in printed
    assert "inf" not in printed


@pytest.mark.parametrize(("content", "cause"), [(b"too short", "at least two words"), (b"\xff\xfe\x00", "utf-8")])
def test_a_file_that_cannot_be_used_is_named(tmp_path, monkeypatch, capsys, content, cause):
    path = tmp_path / "text.txt"
    path.write_bytes(content)
    with pytest.raises(SystemExit):
        run_on(path, monkeypatch)
    message = capsys.readouterr().err
    assert str(path) in message
    assert cause in message
