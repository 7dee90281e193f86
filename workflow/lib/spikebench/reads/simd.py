"""Three processor instructions that numba does not offer, for arrays of bytes.

A read is too short for the compiler's vectorized loops, which leave most of it to their scalar
ending, and it comes from a random place in a reference far larger than the cache.
Without these, writing reads of 200,000 transcripts takes 2.3 times the CPU time, or 1.6 times with
gzip.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from spikebench.runtime.kernels import define_intrinsic

CHUNK_BYTES = 32
_BYTES = ir.VectorType(ir.IntType(8), CHUNK_BYTES)
_INDEX = ir.IntType(32)


def _get_address(context: Any, builder: Any, value_type: Any, array: Any, offset: Any) -> Any:
    return builder.gep(context.make_array(value_type)(context, builder, array).data, [offset])


@define_intrinsic
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Start loading a cache line. An offset past the end is harmless."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _get_address(context, builder, signature.args[0], *arguments)
        value_type = ir.FunctionType(ir.VoidType(), [address.type, *[_INDEX] * 3])
        function = cgutils.get_or_insert_function(builder.module, value_type, "llvm.prefetch.p0")
        builder.call(function, [address, _INDEX(0), _INDEX(3), _INDEX(1)])

    return types.void(array, types.intp), emit


def _define_chunk_copy(transform: Any) -> Any:
    @define_intrinsic
    def copy_bytes(_: Any, text: Any, cursor: Any, source: Any, start: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            destination, origin = (
                builder.bitcast(
                    _get_address(
                        context, builder, signature.args[index], *arguments[index : index + 2]
                    ),
                    _BYTES.as_pointer(),
                )
                for index in (0, 2)
            )
            builder.store(transform(builder, builder.load(origin, align=1)), destination, align=1)

        return types.void(text, types.intp, source, types.intp), emit

    return copy_bytes


def _reverse_complement(builder: Any, letters: Any) -> Any:
    reversed_indices = ir.VectorType(_INDEX, CHUNK_BYTES)(list(reversed(range(CHUNK_BYTES))))
    letters = result = builder.shuffle_vector(letters, letters, reversed_indices)
    for base, complement in zip(b"ACGT", b"TGCA", strict=True):
        matches = builder.icmp_unsigned("==", letters, _BYTES([base] * CHUNK_BYTES))
        result = builder.select(matches, _BYTES([complement] * CHUNK_BYTES), result)
    return result


copy_chunk = _define_chunk_copy(lambda _, letters: letters)
copy_reverse_complement_chunk = _define_chunk_copy(_reverse_complement)
