"""The bipartite graph of equivalence classes and transcripts, laid out for the EM."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from spikebench.core.arrays import Integers, Mask

TRANSCRIPTS_PER_BLOCK = 256
"""Within a large component, classes are grouped by blocks of transcripts that fit in the cache."""


class Graph(NamedTuple):
    """Classes and transcripts are renumbered so that each connected component is a range of both.

    The indices are unsigned, so that numba does not check them for negative values.
    """

    component_classes: np.ndarray
    """The bounds of each component's classes."""
    component_transcripts: np.ndarray
    class_bounds: np.ndarray
    class_members: np.ndarray
    """Transcripts, numbered from the first of their component."""
    transcript_bounds: np.ndarray
    transcript_classes: np.ndarray
    """Classes, numbered from the first of their component."""


def build_graph(classes: csr_array, is_observed: Mask) -> tuple[Graph, Integers, Integers]:
    """Build the graph of the observed rows of `classes` (classes x transcripts).

    Also return the original indices of its classes and of its transcripts.
    """
    observed = np.flatnonzero(is_observed)
    classes = classes[observed]
    sizes, transcript_count = np.diff(classes.indptr), classes.shape[1]
    first_members = classes.indices[classes.indptr[:-1]]
    edges = np.repeat(first_members, sizes), classes.indices
    adjacency = csr_array((classes.data, edges), (transcript_count, transcript_count))
    labels = connected_components(adjacency, directed=False)[1]

    transcripts = np.flatnonzero(np.bincount(classes.indices, minlength=transcript_count))
    transcripts = transcripts[np.argsort(labels[transcripts], kind="stable")]
    new_indices = np.zeros(transcript_count, np.int64)
    new_indices[transcripts] = np.arange(len(transcripts))
    # Consecutive classes of one size make the loops' branches predictable.
    blocks = (labels + new_indices // TRANSCRIPTS_PER_BLOCK)[first_members]
    class_order = np.argsort(blocks * transcript_count + sizes, kind="stable")

    by_class = classes[class_order]
    shape = len(observed), len(transcripts)
    by_class = csr_array((by_class.data, new_indices[by_class.indices], by_class.indptr), shape)
    by_transcript = by_class.tocsc()
    class_components = _find_run_bounds(labels[first_members[class_order]])
    transcript_components = _find_run_bounds(labels[transcripts])
    arrays = (
        class_components,
        transcript_components,
        by_class.indptr,
        _renumber_within_components(by_class, class_components, transcript_components),
        by_transcript.indptr,
        _renumber_within_components(by_transcript.T, transcript_components, class_components),
    )
    return Graph(*(array.astype(np.uint32) for array in arrays)), observed[class_order], transcripts


def _find_run_bounds(labels: Integers) -> Integers:
    return np.flatnonzero(np.diff(labels, prepend=-1, append=-2))


def _renumber_within_components(
    matrix: csr_array, row_bounds: Integers, column_bounds: Integers
) -> Integers:
    return matrix.indices - np.repeat(column_bounds[:-1], np.diff(matrix.indptr[row_bounds]))
