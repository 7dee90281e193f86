"""Equivalence classes: the transcripts that contain every contig that a fragment matches."""

from typing import NamedTuple

import numpy as np
from numpy import uint64
from scipy.sparse import csr_array

from spikebench.core.arrays import Integers
from spikebench.quantify.classes.casts import int64
from spikebench.quantify.classes.hashing import hash_integer
from spikebench.quantify.classes.matching import Matches
from spikebench.runtime.kernels import define_kernel

CACHE_SIZE = 2**14
INITIAL_MEMBERS_PER_FRAGMENT = 8


class Assignments(NamedTuple):
    """The classes of a batch of fragments. A class may be listed more than once, or be empty."""

    fragment_classes: Integers
    digests: np.ndarray
    """A 64-bit hash of each class's members, which identifies it across batches."""
    member_bounds: Integers
    members: Integers


def assign_classes(matches: Matches, compatible: csr_array) -> Assignments:
    """Intersect, for each fragment, the rows of `compatible` (oriented contigs x transcripts)."""
    fragment_count = len(matches.bounds) - 1
    capacity = INITIAL_MEMBERS_PER_FRAGMENT * fragment_count
    while True:
        result = Assignments(
            np.empty(fragment_count, np.int64),
            np.empty(fragment_count, np.uint64),
            np.zeros(fragment_count + 1, np.int32),
            np.empty(capacity, np.int32),
        )
        cache = np.zeros(CACHE_SIZE, np.uint64), np.empty(CACHE_SIZE, np.int32)
        count = _intersect_matches(matches, compatible.indptr, compatible.indices, *cache, result)
        if count >= 0:
            return result._replace(
                digests=result.digests[:count].copy(),
                member_bounds=result.member_bounds[: count + 1].copy(),
                members=result.members[: result.member_bounds[count]].copy(),
            )
        capacity *= 4


@define_kernel(_nrt=False)
def _intersect_matches(
    matches: Matches,
    row_bounds: Integers,
    transcripts: Integers,
    cache_keys: np.ndarray,
    cache_classes: Integers,
    out: Assignments,
) -> int:
    """Fill `out` and return its number of classes, or -1 if `out.members` is too short.

    A direct-mapped cache holds the class of recent sets of contigs, and of recent sets of members.
    """
    class_count = 0
    for fragment in range(len(out.fragment_classes)):
        contigs = matches.contigs[matches.bounds[fragment] : matches.bounds[fragment + 1]]
        key = _hash_set(contigs, -2)
        slot = key % uint64(CACHE_SIZE)
        if cache_keys[slot] != key:
            members = out.members[out.member_bounds[class_count] :]
            size = _intersect_rows(contigs, row_bounds, transcripts, members)
            if size < 0:
                return -1
            digest = _hash_set(members[:size], -3)
            digest_slot = digest % uint64(CACHE_SIZE)
            if cache_keys[digest_slot] != digest:
                cache_keys[digest_slot] = digest
                cache_classes[digest_slot] = class_count
                out.digests[class_count] = digest
                out.member_bounds[class_count + 1] = out.member_bounds[class_count] + size
                class_count += 1
            cache_keys[slot], cache_classes[slot] = key, cache_classes[digest_slot]
        out.fragment_classes[fragment] = cache_classes[slot]
    return class_count


@define_kernel(_nrt=False, forceinline=True)
def _hash_set(values: Integers, salt: int) -> np.uint64:
    """Hash `values` in any order. `salt` separates the hashes of different kinds of set."""
    total = hash_integer(salt)
    for value in values:
        total += hash_integer(int64(value))
    return total


@define_kernel(_nrt=False, forceinline=True)
def _intersect_rows(rows: Integers, row_bounds: Integers, columns: Integers, out: Integers) -> int:
    """Write the columns common to all `rows` to `out`. Return their number, or -1 on overflow."""
    if len(rows) == 0:
        return 0
    shortest, size = rows[0], len(columns) + 1
    for row in rows:
        if row_bounds[row + 1] - row_bounds[row] < size:
            shortest, size = row, row_bounds[row + 1] - row_bounds[row]
    if size > len(out):
        return -1
    for entry in range(size):
        out[entry] = columns[row_bounds[shortest] + entry]
    for row in rows:
        if row == shortest:
            continue
        cursor, end, kept_count = row_bounds[row], row_bounds[row + 1], 0
        for column in out[:size]:
            while cursor < end and columns[cursor] < column:
                cursor += 1
            if cursor < end and columns[cursor] == column:
                out[kept_count] = column
                kept_count += 1
        size = kept_count
    return size
