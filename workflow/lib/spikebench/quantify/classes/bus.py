"""Reading the equivalence classes that `kallisto bus` reports."""

import struct
from itertools import chain
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from spikebench.core.arrays import Floats, Integers

FRAGMENT_BINS = 1000
"""kallisto ignores longer fragments."""
_BUS_RECORD = np.dtype(
    [("tags", "V16"), ("ec", "<i4"), ("count", "<u4"), ("read", "<u4"), ("", "V4")]
)
_RECORDS_PER_BATCH = 2**22


def read_fragment_histograms(bus_directory: Path) -> Floats:
    """Read the histogram of each lane's first pairs, shape (lane_count, FRAGMENT_BINS)."""
    return np.loadtxt(bus_directory / "flens.txt", ndmin=2)


def read_bus(bus_directory: Path, group_ends: Integers) -> tuple[csr_array, csr_array]:
    """Read the observed classes (classes x transcripts) and their read counts (groups x classes).

    The reads are split into consecutive groups, which end before the read numbers in `group_ends`.
    """
    transcript_count = len((bus_directory / "transcripts.txt").read_bytes().splitlines())
    members = [
        tuple(map(int, line.split()[1].split(b",")))
        for line in (bus_directory / "matrix.ec").read_bytes().splitlines()
    ]
    outcomes = csr_array((len(group_ends), len(members)), dtype=np.int32)
    with (bus_directory / "output.bus").open("rb") as file:
        *_, text_size = struct.unpack("<4s4I", file.read(20))
        file.read(text_size)
        while len(records := np.fromfile(file, _BUS_RECORD, _RECORDS_PER_BATCH)):
            groups = np.searchsorted(group_ends, records["read"], side="right")
            unit_counts = np.ones(len(records), np.int32)
            outcomes += csr_array((unit_counts, (groups, records["ec"])), outcomes.shape)
    # Threads number the classes in a nondeterministic order.
    order = sorted(np.unique(outcomes.indices).tolist(), key=members.__getitem__)
    flat_members = np.fromiter(
        chain.from_iterable(members[class_index] for class_index in order), np.int32
    )
    starts = np.cumsum([0, *(len(members[class_index]) for class_index in order)], dtype=np.int32)
    classes = csr_array(
        (np.ones(len(flat_members), bool), flat_members, starts), (len(order), transcript_count)
    )
    return classes, outcomes[:, order].sorted_indices()
