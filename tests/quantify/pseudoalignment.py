"""The class of each simulated fragment, by the `classes` engine and by kallisto."""

from itertools import pairwise

import numpy as np

from spikebench.quantify.classes.bus import read_bus
from spikebench.quantify.classes.contigs import build_contig_index, find_compatible_transcripts
from spikebench.quantify.classes.intersection import assign_classes
from spikebench.quantify.classes.matching import match_fragments
from spikebench.quantify.classes.substitutions import SubstitutionSampler
from spikebench.quantify.index import INDEX_FILE
from spikebench.reads.model import build_read_model
from spikebench.reads.placement import build_fragments
from spikebench.runtime.processes import run_command

COMPLEMENTS = bytes.maketrans(b"ACGT", b"TGCA")


def reverse_complement(bases):
    return bases.translate(COMPLEMENTS)[::-1]


def simulate_classes(sequences, library, fragment_count, seed=0):
    """Return each random fragment's reads, its class, and its length if kallisto can measure it."""
    rng, model = np.random.default_rng(seed), build_read_model(library)
    sources = np.sort(rng.integers(len(sequences.names), size=fragment_count, dtype=np.int32))
    fragments = build_fragments(sources, sequences.lengths, model, rng.random((3, fragment_count)))
    substitutions = SubstitutionSampler(model.error_rates).draw_substitutions(fragment_count, rng)
    index = build_contig_index(sequences)
    matches = match_fragments(index, fragments, substitutions, *model.error_rates.shape)
    compatible = find_compatible_transcripts(index, library.strand != "unstranded")
    assignments = assign_classes(matches, compatible)
    members = _split_rows(assignments.member_bounds, assignments.members)
    classes = [members[row] for row in assignments.fragment_classes]
    is_measured = matches.spans_one_contig & [len(members) == 1 for members in classes]
    reads = _build_reads(sequences, fragments, substitutions, library)
    return reads, classes, fragments.lengths[is_measured]


def run_kallisto_bus(kallisto, index_directory, library, reads, output_directory):
    """Return the class of each of `reads` (fragments x mates), or () if it did not align."""
    paths = [output_directory / f"{mate}.fastq" for mate in range(len(reads[0]))]
    for path, mates in zip(paths, zip(*reads, strict=True), strict=True):
        path.write_bytes(b"".join(b"@r\n%s\n+\n%s\n" % (read, b"I" * len(read)) for read in mates))
    run_command(
        kallisto.build_bus_command(index_directory / INDEX_FILE, library, output_directory, paths)
    )
    classes, outcomes = read_bus(output_directory, np.arange(1, len(reads) + 1))
    members = _split_rows(classes.indptr, classes.indices)
    return [
        members[row[0]] if row else () for row in _split_rows(outcomes.indptr, outcomes.indices)
    ]


def _split_rows(bounds, values):
    return [tuple(values[start:end].tolist()) for start, end in pairwise(bounds)]


def _build_reads(sequences, fragments, substitutions, library):
    mate_count, reads = 1 + library.paired, []
    for source, start, length, antisense in zip(*vars(fragments).values(), strict=True):
        sense = sequences[source][start : start + length].tobytes()
        mates = [sense, reverse_complement(sense)][:: -1 if antisense else 1]
        reads.append([bytearray(mate[: library.read_length]) for mate in mates[:mate_count]])
    for read_index, offset, mask in zip(*substitutions, strict=True):
        read = reads[read_index // mate_count][read_index % mate_count]
        if offset < len(read) and read[offset] in b"ACGT":
            read[offset] = b"ACGT"[b"ACGT".index(read[offset]) ^ mask]
    return reads
