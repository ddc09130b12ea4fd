"""A graph and its weights as `PREFIX-symbol.json` and `PREFIX-0042.params`."""

from mxops.formats.files import FilePath
from mxops.mxnet import ndarray, symbol
from mxops.mxnet._parts.arrays import NDArray
from mxops.mxnet._parts.prediction import Arrays
from mxops.mxnet.symbol import Symbol


def read_weights(path: FilePath) -> tuple[dict[str, NDArray], dict[str, NDArray]]:
    """The arguments and the states. A name without a prefix counts as an argument's."""
    stored = ndarray.load(path) or {}
    if isinstance(stored, list):
        raise ValueError(f"{path}: its arrays have no names, so they cannot be matched with a graph's variables")
    return (
        {key.removeprefix("arg:"): array for key, array in stored.items() if not key.startswith("aux:")},
        {key.removeprefix("aux:"): array for key, array in stored.items() if key.startswith("aux:")},
    )


def write_weights(path: FilePath, arg_params: Arrays, aux_params: Arrays) -> None:
    kinds = {"arg": arg_params, "aux": aux_params}
    ndarray.save(path, {f"{kind}:{name}": array for kind, arrays in kinds.items() for name, array in arrays.items()})


def _params_path(prefix: FilePath, epoch: int) -> str:
    return f"{prefix}-{int(epoch):04d}.params"


def load_params(prefix: FilePath, epoch: int) -> tuple[dict[str, NDArray], dict[str, NDArray]]:
    """The arguments and the states of a checkpoint."""
    return read_weights(_params_path(prefix, epoch))


def load_checkpoint(prefix: FilePath, epoch: int) -> tuple[Symbol, dict[str, NDArray], dict[str, NDArray]]:
    """The graph, the arguments and the states of a checkpoint."""
    return symbol.load(f"{prefix}-symbol.json"), *load_params(prefix, epoch)


def save_checkpoint(
    prefix: FilePath,
    epoch: int,
    symbol: Symbol | None,
    arg_params: Arrays,
    aux_params: Arrays,
    remove_amp_cast: bool = True,
) -> None:
    """Write the weights, and the graph if there is one."""
    write_weights(_params_path(prefix, epoch), arg_params, aux_params)
    if symbol is not None:
        symbol.save(f"{prefix}-symbol.json")
