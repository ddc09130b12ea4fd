"""What a symbol file from MXNet 2 spells in its own way, or means otherwise than MXNet 1 would."""

from mxops.formats.mxnet.symbol_records import Record

FIRST_VERSION = 20000

_RENAMED = {
    # These are the classic entries.
    "_copyto": "_copy",
    "_npi_advanced_indexing_multiple": "gather_nd",
    "_npi_arange": "_arange",
    "_npi_copy": "_copy",
    "_npi_eye": "_eye",
    "_npi_ones": "_ones",
    "_npi_zeros": "_zeros",
    "_npx_deformable_convolution": "_contrib_DeformableConvolution",
    "_npx_modulated_deformable_convolution": "_contrib_ModulatedDeformableConvolution",
    "_npx_relu": "relu",
    "_npx_sigmoid": "sigmoid",
    # These have classic names, but NumPy mode's meanings.
    "GroupNorm": "_npx_group_norm",
    "_maximum_scalar": "_np_maximum_scalar",
    "_minimum_scalar": "_np_minimum_scalar",
}
# An operator with one parameter at one value, and the entry that serves it.
_SPECIAL_CASES = (
    ("Activation", "act_type", "log_sigmoid", "log_sigmoid"),
    ("Activation", "act_type", "mish", "mish"),
    ("Concat", "dim", "None", "_npi_concatenate"),
)
# Values that stand for a parameter's absence.
_ABSENT = {("M", "None"), ("forward_stype", "default"), ("output_size", "None"), ("target_shape", "None")}
# A number is stored in three fields, and `value_type` says which counts.
_NUMBER_FIELDS = {"0": "int", "1": "uint", "2": "double"}
_NUMBERS = {"_npi_full": {"value": "{}_value"}, "_npi_linspace": {"start": "start_{}", "stop": "stop_{}"}}


def respell(record: Record) -> None:
    """Into the table's names."""
    attrs = {key: value for key, value in record.attrs.items() if (key, value) not in _ABSENT}
    if "is_ascend_s" in attrs:
        attrs["is_ascend"] = attrs.pop("is_ascend_s")
    if record.op in _NUMBERS and (counts := _NUMBER_FIELDS.get(attrs.pop("value_type", ""))):
        for name, pattern in _NUMBERS[record.op].items():
            fields = {kind: attrs.pop(pattern.format(kind), "") for kind in _NUMBER_FIELDS.values()}
            attrs[name] = fields[counts]
    special = (entry for op, key, value, entry in _SPECIAL_CASES if (op, value) == (record.op, attrs.get(key)))
    record.op, record.attrs = next(special, _RENAMED.get(record.op, record.op)), attrs
