"""A model opens however it is kept, and an archive cannot ask for much or reach outside itself."""

import gzip
import io
import json
import os
import random
import stat
import tarfile
import tempfile
import tracemalloc
import types
import zipfile
from pathlib import Path

import numpy as np
import pytest

import mxops
from mxops.formats import archives


def saved(save):
    with tempfile.TemporaryDirectory() as folder:
        save(Path(folder, "file"))
        return Path(folder, "file").read_bytes()


def weights(scale):
    return saved(lambda path: mxops.save_params(path, {"arg:scale": np.array([scale], "float32")}))


GRAPH = saved((mxops.Variable("data") * mxops.Variable("scale")).save)
SEVEN, WRONG = weights(7), weights(-1)
CHECKPOINT = {"m-symbol.json": GRAPH, "m-0003.params": WRONG, "m-0010.params": SEVEN}


def scale_of(*sources, **keywords):
    return mxops.load_model(*sources, **keywords)(np.ones(1, "float32"))[0].item()


def tarred(files, mode="w:gz"):
    """A `TarInfo` as a value is added as it is."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=mode) as archive:
        for name, content in files.items():
            if isinstance(content, tarfile.TarInfo):
                content.name = name
                archive.addfile(content)
            else:
                entry = tarfile.TarInfo(name)
                entry.size = len(content)
                archive.addfile(entry, io.BytesIO(content))
    return packed.getvalue()


def zipped(files, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def laid_out(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def npz(**arrays):
    packed = io.BytesIO()
    np.savez(packed, **arrays)
    return packed.getvalue()


LAYOUTS = {
    "epochs": {**CHECKPOINT, "m-0010.states": b"\x80\x04", "mean.nd": WRONG, "synset.txt": b"cat"},
    "five digits": {"m-symbol.json": GRAPH, "m-9999.params": WRONG, "m-10000.params": SEVEN},
    "a number in the prefix": {"net-2019-symbol.json": GRAPH, "net-2019.params": SEVEN},
    "in a folder": {f"./export/v1/{name}": content for name, content in CHECKPOINT.items()},
    "from a Mac": {**CHECKPOINT, "._m-symbol.json": b"\0\5", "._m-0010.params": b"\0\5", "__MACOSX/x.params": b""},
    "no prefix": {"symbol.json": GRAPH, "params": SEVEN, "hyperparams.json": b"{}"},
    "renamed": {"net.json": GRAPH, "labels.json": b"[]", "best.bin": SEVEN, "data.csv.gz": gzip.compress(b"1")},
    "a spare graph": {**CHECKPOINT, "deploy-symbol.json": GRAPH},
    "two hosts": {
        "model_algo-2": zipped({"symbol.json": GRAPH, "params": WRONG}),
        "model_algo-1": zipped({"mx-mod-symbol.json": GRAPH, "mx-mod-0000.params": SEVEN}),
    },
    "an archive and its data": {"model.tar.gz": tarred(CHECKPOINT), "io.npz": npz(x=np.ones(1))},
    "MXNet 2": {"m-symbol.json": GRAPH, "m-0000.params": npz(**{"arg:scale": np.array([7], "float32")})},
}


@pytest.mark.parametrize("files", LAYOUTS.values(), ids=LAYOUTS)
def test_layouts(files, tmp_path):
    assert scale_of(laid_out(tmp_path, files)) == 7
    for pack in (tarred, zipped):
        assert scale_of(io.BytesIO(pack(files))) == 7
        assert mxops.load_params(io.BytesIO(pack(files)))["arg:scale"] == 7


@pytest.mark.parametrize("mode", ["w", "w:gz", "w:bz2", "w:xz"])
def test_a_tar_archive_is_told_by_its_content_and_nothing_is_unpacked(mode, tmp_path, monkeypatch):
    laid_out(tmp_path, {"download": tarred({f"../{name}": data for name, data in CHECKPOINT.items()}, mode)})
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    assert (scale_of("download"), scale_of("download", epoch=3), os.listdir()) == (7, -1, ["download"])


def test_a_prefix_or_one_file_names_a_checkpoint(tmp_path, monkeypatch):
    monkeypatch.chdir(laid_out(tmp_path, {**CHECKPOINT, "m-big-symbol.json": GRAPH, "m-big-0099.params": weights(2)}))
    laid_out(tmp_path / "m", {"x-symbol.json": GRAPH, "x-0000.params": weights(5)})
    sources = ["m", "./m", tmp_path / "m", "m-symbol.json", "m-0003.params", "m-big", "m/"]
    assert list(map(scale_of, sources)) == [7, 7, 7, 7, -1, 2, 5]
    assert scale_of("m", epoch=3) == scale_of(symbol_path="m-symbol.json", params_path="m-0003.params") == -1


def test_open_files_stay_open_and_need_not_seek(tmp_path):
    laid_out(tmp_path, {"model.mar": zipped(CHECKPOINT)})
    with open(tmp_path / "model.mar", "rb") as file:
        assert scale_of(file) == scale_of(file) == 7
        file.seek(0)
        assert scale_of(types.SimpleNamespace(read=file.read)) == 7
    assert scale_of(io.BytesIO(GRAPH), io.BytesIO(SEVEN)) == 7
    with open(tmp_path / "model.mar", encoding="latin-1") as file, pytest.raises(TypeError, match="'rb'"):
        mxops.load_model(file)


def test_a_download_that_was_just_written_is_read_from_its_start():
    with tempfile.NamedTemporaryFile() as file:
        file.write(tarred(CHECKPOINT))
        assert scale_of(file) == scale_of(file) == 7


@pytest.mark.parametrize("pack", [tarred, zipped])
def test_a_hidden_folder_counts_if_an_archive_holds_nothing_else(pack):
    cache = {"home/.mxnet/m-symbol.json": GRAPH, "home/.mxnet/m-0000.params": weights(2)}
    assert scale_of(io.BytesIO(pack(cache))) == 2
    assert scale_of(io.BytesIO(pack(cache | CHECKPOINT))) == 7


def test_an_older_epoch_is_not_read_in_place_of_a_broken_link(tmp_path):
    (laid_out(tmp_path, CHECKPOINT) / "m-0011.params").symlink_to("not fetched")
    with pytest.raises(FileNotFoundError, match=r"m-0011\.params"):
        mxops.load_model(tmp_path)
    assert scale_of(tmp_path, epoch=10) == 7


@pytest.mark.parametrize("kind", ["folder", "archive", "nested"])
def test_several_models_are_listed_by_paths_that_open_them(kind, tmp_path):
    files = {"a-symbol.json": GRAPH, "a-0001.params": weights(1), "b-symbol.json": GRAPH, "b-0001.params": weights(2)}
    kept = {"folder": files, "archive": {"all": zipped(files)}, "nested": {"all": tarred({"in.zip": zipped(files)})}}
    with pytest.raises(ValueError, match="holds 2 models; name one of ") as refusal:
        mxops.load_model(laid_out(tmp_path, kept[kind]))
    assert [scale_of(path) for path in str(refusal.value).partition("one of ")[2].split(", ")] == [1, 2]


def test_weights_without_a_graph_are_for_load_params(tmp_path):
    path = laid_out(tmp_path, {"model.tar.gz": tarred({"model_algo-1": SEVEN, "model_algo-2": WRONG})}) / "model.tar.gz"
    with pytest.raises(ValueError, match="model_algo-1: there are weights but no graph; load_params opens them"):
        mxops.load_model(path)
    assert mxops.load_params(path)["arg:scale"] == 7


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("m-shapes.json", [{"name": "data", "shape": [100, 1, 28]}]),
        ("signature.json", {"inputs": [{"data_name": "data", "data_shape": [0, 1, 28]}]}),
    ],
)
def test_noted_shapes_are_declared_for_any_batch(name, content):
    for noted, shape in [(content, (None, 1, 28)), ([content], None)]:
        model = mxops.load_model(io.BytesIO(zipped({**CHECKPOINT, name: json.dumps(noted)})))
        assert model.symbol.get_internals()["data"].infer_shape_partial()[0] == [shape]


@pytest.mark.parametrize(
    ("source", "keywords", "error", "message"),
    [
        ("m", {"epoch": 4}, ValueError, "no epoch 4; its epochs are 10, 3"),
        ("m", {"epoch": True}, (TypeError, ValueError), "epoch"),
        ("m", {"params_path": 3}, TypeError, "write epoch=3"),
        ("m-symbol.json", {"params_path": "m-0003.params", "epoch": 3}, ValueError, "one or the other"),
        ("absent", {}, FileNotFoundError, "absent"),
        ("notes.zip/absent", {}, FileNotFoundError, "absent"),
        ("notes.zip", {}, ValueError, "notes.zip: it holds no model"),
        ("alone", {}, ValueError, "a graph but no .params file"),
        ("pointer.tar.gz", {}, ValueError, "Git LFS"),
        (b"PK\3\4\0", {}, TypeError, "io.BytesIO"),
        (None, {}, TypeError, "a path or an open binary file"),
    ],
)
def test_what_is_no_model_is_refused(source, keywords, error, message, tmp_path, monkeypatch):
    others = {
        "notes.zip": zipped({"a.txt": b""}),
        "pointer.tar.gz": b"version https://git-lfs",
        "alone-symbol.json": GRAPH,
    }
    monkeypatch.chdir(laid_out(tmp_path, CHECKPOINT | others))
    with pytest.raises(error, match=message):
        mxops.load_model(source, **keywords)


@pytest.mark.parametrize("kind", [tarfile.SYMTYPE, tarfile.LNKTYPE, "zip"])
def test_no_link_is_followed(kind):
    if kind == "zip":
        link = zipfile.ZipInfo("m-0011.params")
        link.external_attr = stat.S_IFLNK << 16
        packed = zipped({**CHECKPOINT, link: b"m-0010.params"})
    else:
        link = tarfile.TarInfo()
        link.type, link.linkname = kind, "m-0010.params"
        packed = tarred({**CHECKPOINT, "m-0011.params": link})
    with pytest.raises(ValueError, match=r"m-0011\.params: it is a link"):
        mxops.load_model(io.BytesIO(packed))
    assert scale_of(io.BytesIO(packed), epoch=10) == 7


def claiming(size, kind=tarfile.REGTYPE):
    entry = tarfile.TarInfo("m-0000.params")
    entry.size, entry.type = size, kind
    return gzip.compress(entry.tobuf(tarfile.GNU_FORMAT))


def nested(depth):
    return zipped({"inner": nested(depth - 1)} if depth > 1 else CHECKPOINT)


EXCESSES = {
    "unpacks to more than 268435456 bytes": lambda: claiming(2**28 + 1),
    "list of members has more than": lambda: claiming(2**27, tarfile.GNUTYPE_LONGNAME),
    "nested more than 3 deep": lambda: nested(4),
    "another method than deflate": lambda: zipped(CHECKPOINT, zipfile.ZIP_BZIP2),
}


@pytest.mark.parametrize("message", EXCESSES)
def test_an_excess_is_refused_unread(message):
    packed = io.BytesIO(EXCESSES[message]())
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=message):
            mxops.load_model(packed)
        assert tracemalloc.get_traced_memory()[1] < 2**23
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(("limit", "enough", "message"), [("MAX_MEMBERS", 6, "members"), ("FREE_BYTES", 9000, "bytes")])
def test_the_limits_count_inner_archives_too(limit, enough, message, monkeypatch):
    packed = io.BytesIO(zipped({"a": bytes(3000), "inner": zipped({**CHECKPOINT, "b": bytes(3000)})}))
    monkeypatch.setattr(archives, "MAX_GROWTH", 1)
    monkeypatch.setattr(archives, limit, enough)
    assert scale_of(packed) == scale_of(io.BytesIO(nested(2))) == 7
    monkeypatch.setattr(archives, limit, enough * 2 // 3)
    with pytest.raises(ValueError, match=f"inner: .* more than {enough * 2 // 3} {message}"):
        mxops.load_model(packed)


@pytest.mark.parametrize("packed", [tarred(CHECKPOINT), zipped(CHECKPOINT)], ids=["tar", "zip"])
def test_damage_never_gives_other_weights(packed):
    rng, refusals = random.Random(0), 0
    for round in range(200):
        damaged, at = bytearray(packed), rng.randrange(len(packed))
        damaged[at:] = b"" if round % 4 == 0 else bytes([damaged[at] ^ 1 << rng.randrange(8)]) + damaged[at + 1 :]
        try:
            assert scale_of(io.BytesIO(damaged), epoch=10) == 7
        except ValueError:
            refusals += 1
    assert refusals > 80


def test_a_tar_archive_cut_between_members_does_not_pass_for_an_earlier_epoch():
    packed = tarred(CHECKPOINT, "w")
    last = packed.index(b"m-0010.params")
    for damaged in (packed[:last], packed[:last] + b"x" + packed[last + 1 :]):
        with pytest.raises(ValueError, match="truncated or damaged"):
            mxops.load_model(io.BytesIO(damaged))
