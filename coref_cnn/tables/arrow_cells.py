"""Arrow's values as the cells of formats that have fewer types: JSON, CSV and TSV."""

from collections.abc import Callable
from typing import Any

import pyarrow as pa


def values(column: pa.Array) -> list[Any]:
    kind = column.type
    for leaf in (_as_text, _as_wide_number):
        if (wanted := _with_leaves(kind, leaf)) != kind:
            column = column.cast(wanted)
    return list(column.to_pylist())


def _as_text(kind: pa.DataType) -> pa.DataType:
    """Python's own times have no nanoseconds. A duration becomes a count of its units."""
    if pa.types.is_duration(kind):
        return pa.int64()
    is_time = pa.types.is_timestamp(kind) or pa.types.is_time(kind) or pa.types.is_date(kind)
    return pa.string() if is_time or pa.types.is_float32(kind) else kind


def _as_wide_number(kind: pa.DataType) -> pa.DataType:
    """By way of its digits, so that a float32's 0.1 is not 0.10000000149011612."""
    return pa.float64() if pa.types.is_float32(kind) else _as_text(kind)


def _with_leaves(kind: pa.DataType, leaf: Callable[[pa.DataType], pa.DataType]) -> pa.DataType:
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_with_leaves(field.type, leaf)) for field in kind])
    if pa.types.is_map(kind):
        return pa.map_(_with_leaves(kind.key_type, leaf), _with_leaves(kind.item_type, leaf))
    if pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        inner = _with_leaves(kind.value_type, leaf)
        return kind if inner == kind.value_type else pa.large_list(inner)
    return leaf(kind)
