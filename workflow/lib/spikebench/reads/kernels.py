"""Compiled loops that turn fragments into FASTQ text.

Indices are unsigned where it matters: numba then drops its check for negative ones, which is
costly in loops this short. So is counting references to arrays, which `_nrt=False` turns off in
the kernels that allocate nothing.
"""

import numpy as np
from numpy import uint64

from spikebench.core.arrays import Bytes, Floats, Integers, Mask
from spikebench.reads.simd import CHUNK_BYTES, copy_chunk, copy_reverse_complement_chunk, prefetch
from spikebench.runtime.kernels import define_kernel

AT, PLUS, MINUS, COLON, NEWLINE, ZERO, N = b"@+-:\n0N"
# Bits 1 and 2 of a letter number the bases in this order.
BASES = np.frombuffer(b"ACTG", np.uint8)
COMPLEMENTS = np.frombuffer(bytes.maketrans(b"ACGT", b"TGCA"), np.uint8)
PREFETCH_DISTANCE, CACHE_LINE_BYTES = 12, 64


@define_kernel(_nrt=False)
def format_names(
    first_number: int,
    sources: Integers,
    starts: Integers,
    lengths: Integers,
    antisense: Mask,
    labels: Bytes,
    label_bounds: Integers,
    names: Bytes,
    name_bounds: Integers,
) -> None:
    """Fill `names` with `@number`, or `@number:source:start:end:strand` if there are labels."""
    cursor = 0
    for read in range(len(sources)):
        name_bounds[read] = cursor
        names[cursor] = AT
        cursor = _write_number(names, cursor + 1, first_number + read)
        if len(labels):
            label_start = label_bounds[sources[read]]
            label_end = label_bounds[sources[read] + 1]
            names[cursor] = COLON
            cursor = _copy_bytes(names, cursor + 1, labels, label_start, label_end - label_start)
            for position in (starts[read] + 1, starts[read] + lengths[read]):
                names[cursor] = COLON
                cursor = _write_number(names, cursor + 1, position)
            names[cursor] = COLON
            names[cursor + 1] = MINUS if antisense[read] else PLUS
            cursor += 2
        names[cursor] = NEWLINE
        cursor += 1
    name_bounds[len(sources)] = cursor


@define_kernel(_nrt=False)
def format_reads(
    bases: Bytes,
    starts: Integers,
    lengths: Integers,
    is_reversed: Mask,
    names: Bytes,
    name_bounds: Integers,
    qualities: Bytes,
    text: Bytes,
    read_starts: Integers,
) -> int:
    """Write one mate of each fragment to `text`, without errors, and return the byte count."""
    cursor = 0
    for read in range(len(starts)):
        next_read = min(read + PREFETCH_DISTANCE, len(starts) - 1)
        next_offset = is_reversed[next_read] * (lengths[next_read] - len(qualities))
        for line in range(3):
            prefetch(bases, starts[next_read] + next_offset + line * CACHE_LINE_BYTES)
        size = min(len(qualities), lengths[read])
        cursor = _copy_bytes(
            text, cursor, names, name_bounds[read], name_bounds[read + 1] - name_bounds[read]
        )
        read_starts[read] = cursor
        if is_reversed[read]:
            cursor = _copy_reverse_complement(
                text, cursor, bases, starts[read] + lengths[read], size
            )
        else:
            cursor = _copy_bytes(text, cursor, bases, starts[read], size)
        text[cursor], text[cursor + 1], text[cursor + 2] = NEWLINE, PLUS, NEWLINE
        cursor = _copy_bytes(text, cursor + 3, qualities, 0, size)
        text[cursor] = NEWLINE
        cursor += 1
    return cursor


@define_kernel(_nrt=False)
def add_errors(
    text: Bytes,
    read_starts: Integers,
    lengths: Integers,
    rates: Floats,
    gaps: Floats,
    base_shifts: Bytes,
) -> None:
    """Substitute bases in `text`, skipping over the error-free reads at each position.

    Each error consumes one of `gaps`, which are standard exponential, and one of `base_shifts`,
    from 1 to 3.
    """
    draw_index = 0
    for position, rate in enumerate(rates):
        read, mean_gap = -1.0, -1 / np.log1p(-rate)
        while rate > 0 and draw_index < len(gaps):
            read += 1 + np.floor(gaps[draw_index] * mean_gap)
            base_shift, draw_index = base_shifts[draw_index], draw_index + 1
            if read >= len(lengths):
                break
            cursor = read_starts[int(read)] + position
            if position < lengths[int(read)] and text[cursor] != N:
                text[cursor] = BASES[((text[cursor] >> 1) + base_shift) & 3]


@define_kernel(inline="always")
def _copy_bytes(text: Bytes, cursor: int, source: Bytes, start: int, size: int) -> int:
    """Copy `size` bytes to `text` and return the new cursor.

    The last chunk overlaps the previous one.
    """
    if size < CHUNK_BYTES:
        for offset in range(uint64(size)):
            text[uint64(cursor) + offset] = source[uint64(start) + offset]
    else:
        for chunk_start in range(0, size, CHUNK_BYTES):
            copy_offset = min(chunk_start, size - CHUNK_BYTES)
            copy_chunk(text, cursor + copy_offset, source, start + copy_offset)
    return cursor + size


@define_kernel(inline="always")
def _copy_reverse_complement(text: Bytes, cursor: int, source: Bytes, end: int, size: int) -> int:
    if size < CHUNK_BYTES:
        for offset in range(size):
            text[cursor + offset] = COMPLEMENTS[source[end - 1 - offset]]
    else:
        for chunk_start in range(0, size, CHUNK_BYTES):
            copy_offset = min(chunk_start, size - CHUNK_BYTES)
            copy_reverse_complement_chunk(
                text, cursor + copy_offset, source, end - copy_offset - CHUNK_BYTES
            )
    return cursor + size


@define_kernel(inline="always")
def _write_number(text: Bytes, cursor: int, number: int) -> int:
    digit_count, bound = 1, 10
    while number >= bound:
        digit_count, bound = digit_count + 1, bound * 10
    remainder = uint64(number)
    for digit_index in range(digit_count - 1, -1, -1):
        text[uint64(cursor + digit_index)] = uint64(ZERO) + remainder % uint64(10)
        remainder //= uint64(10)
    return cursor + digit_count
