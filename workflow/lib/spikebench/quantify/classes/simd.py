"""A numba type for a row of float32 values that stays in vector registers.

The EM's loops run over ragged classes, which no compiler vectorizes. With one sample or bootstrap
in each lane, every step of them is a few vector instructions. With plain loops over the lanes, an
EM round takes 2.1 times as long, and those rounds are over half of a `classes` job.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import models, overload, register_model

from spikebench.core.arrays import Floats32
from spikebench.runtime.kernels import define_intrinsic

REGISTER_WIDTH = 8
CACHE_LINE_BYTES = 64
_REGISTER = ir.VectorType(ir.FloatType(), REGISTER_WIDTH)

type Vectors = np.ndarray
"""A one-dimensional array of records, whose type tells numba the number of lanes."""


def allocate_vectors(row_count: int, lane_count: int) -> Vectors:
    """Return aligned rows of zeros. `lane_count` must be a multiple of REGISTER_WIDTH."""
    dtype = np.dtype([("lanes", np.float32, lane_count)])
    size = row_count * dtype.itemsize
    buffer = np.zeros(size + CACHE_LINE_BYTES, np.uint8)
    offset = -buffer.ctypes.data % CACHE_LINE_BYTES
    return buffer[offset : offset + size].view(dtype)


def view_lanes(vectors: Vectors) -> Floats32:
    """Return a rows x lanes view of `vectors`."""
    return vectors["lanes"]


class _VectorType(types.Type):
    def __init__(self, register_count: int) -> None:
        self.register_count = register_count
        super().__init__(f"Vector({register_count})")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _VectorType) -> None:
        super().__init__(manager, vector, ir.ArrayType(_REGISTER, vector.register_count))


def _get_row_address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = signature.args[0]
    data = context.make_array(array)(context, builder, arguments[0]).data
    row_type = context.get_value_type(_get_row_type(array))
    return builder.gep(builder.bitcast(data, row_type.as_pointer()), [arguments[1]])


def _get_row_type(array: Any) -> _VectorType:
    return _VectorType(array.dtype.size // (4 * REGISTER_WIDTH))


@define_intrinsic
def load_vector(_: Any, array: Any, row: Any) -> Any:
    """Load `array[row]` as a vector."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_get_row_address(context, builder, signature, arguments))

    return _get_row_type(array)(array, types.intp), emit


@define_intrinsic
def store_vector(_: Any, array: Any, row: Any, value: Any) -> Any:
    """Store the vector `value` in `array[row]`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _get_row_address(context, builder, signature, arguments))

    return types.void(array, types.intp, _get_row_type(array)), emit


def _get_register(builder: Any, operand: Any, index: int) -> Any:
    """Extract a register from a vector, or broadcast a scalar."""
    if isinstance(operand.type, ir.ArrayType):
        return builder.extract_value(operand, index)
    first = builder.insert_element(_REGISTER(None), operand, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), REGISTER_WIDTH)(None))


def _define_elementwise(build: Callable[[Any, Any, Any], Any]) -> Any:
    """Return an intrinsic of a vector and either another vector or a scalar."""

    @define_intrinsic
    def apply_operation(_: Any, left: Any, right: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            result = arguments[0]
            for index in range(left.register_count):
                registers = (_get_register(builder, operand, index) for operand in arguments)
                result = builder.insert_value(result, build(builder, *registers), index)
            return result

        return left(left, left if right == left else types.float32), emit

    return apply_operation


def _overload_operator(symbol: Any, opcode: str) -> None:
    apply_operation = _define_elementwise(lambda builder, a, b: getattr(builder, opcode)(a, b))

    @overload(symbol)
    def select_implementation(a, b):  # type: ignore[no-untyped-def]
        return (lambda a, b: apply_operation(a, b)) if isinstance(a, _VectorType) else None


maximum = _define_elementwise(lambda ir, a, b: ir.select(ir.fcmp_ordered(">", a, b), a, b))
minimum = _define_elementwise(lambda ir, a, b: ir.select(ir.fcmp_ordered("<", a, b), a, b))
_overload_operator(operator.add, "fadd")
_overload_operator(operator.sub, "fsub")
_overload_operator(operator.mul, "fmul")
_overload_operator(operator.truediv, "fdiv")
