"""MXNet 2's `.params` files, which are `.npz`."""

import io
import zipfile

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import mxops


@pytest.fixture
def path(tmp_path):
    return tmp_path / "m-0000.params"


def npy(shape, descr="<f4", values=b""):
    file = io.BytesIO()
    np.lib.format.write_array_header_1_0(file, {"shape": shape, "descr": descr, "fortran_order": False})
    return file.getvalue() + values


def write(path, members, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_arrays_come_back_in_c_order_and_native_byte_order(save, path):
    grid = np.arange(6000).reshape(20, 300)
    arrays = {"arg:a/b": grid.T, "aux:ü": grid.astype(">f4"), "flags": grid > 9, "one": np.int8(3), "none": grid[:0]}
    with open(path, "wb") as file:
        save(file, **arrays)
    loaded = mxops.load_params(path)
    assert list(loaded) == list(arrays)
    for got, want in zip(loaded.values(), arrays.values(), strict=True):
        assert_array_equal(got, np.asarray(want, want.dtype.type), strict=True)
        assert (got.flags.c_contiguous, got.flags.writeable) == (True, True)


def test_unnamed_arrays_are_a_list_and_bfloat16_is_float32(path):
    write(path, {"arr_0.npy": npy((2,), [("bfloat16", "<u2")], b"\x80\x3f\x20\xc0")})
    (values,) = mxops.load_params(path)
    assert_array_equal(values, np.float32([1, -2.5]), strict=True)


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"a.npy": npy((1,), "|O", b"\x80\x04N.")}, "never a pickle"),
        ({"a.npy": npy((2**40,))}, "4398046511104 bytes are needed"),
        ({"a.npy": npy((-1,))}, "no shape"),
        ({"a.npy": npy((1,), values=bytes(5))}, "1 bytes follow"),
        ({"a.npy": b"hello"}, "no .npy header"),
        ({"data.pkl": b""}, "zip archive that holds 'data.pkl'"),
    ],
)
def test_a_bad_member_is_refused(members, message, path):
    write(path, members)
    with pytest.raises(ValueError, match=f"{path.name}: .*{message}"):
        mxops.load_params(path)


def test_a_file_that_claims_to_grow_without_bound_is_refused(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.npy", npy((2**28,)))
        archive.infolist()[0].file_size += 2**30
    with pytest.raises(ValueError, match="bytes when unpacked"):
        mxops.load_params(path)


def test_a_changed_byte_is_refused_or_changes_no_value(path):
    write(path, {"a.npy": npy((2,), "|u1", b"\x05\x06")}, zipfile.ZIP_DEFLATED)
    whole, refusals = path.read_bytes(), 0
    for position, byte in enumerate(whole):
        path.write_bytes(whole[:position] + bytes([byte ^ 0x41]) + whole[position + 1 :])
        try:
            assert mxops.load_params(path)["a"].tolist() == [5, 6]
        except ValueError:
            refusals += 1
    assert refusals > len(whole) / 2
