"""The `spikebench reads` command."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from spikebench.core.errors import InputError
from spikebench.io.files import check_output_paths


def add_commands(commands: Any) -> None:
    """Register `reads` with the subparsers `commands`."""
    parser = commands.add_parser("reads", help="synthesize FASTQ from a count for each transcript")
    add = parser.add_argument
    add("--fasta", type=Path, required=True, help="the transcripts, plain or gzipped")
    add("--counts", type=Path, required=True, help="a table of target_id and count")
    add("--out1", type=Path, required=True, help="FASTQ, gzipped if the name ends in .gz")
    add("--out2", type=Path, help="the second mates; without it, reads are single-end")
    add("--seed", type=int, default=0, help="default: 0")
    add("--read-length", type=int, metavar="N", help="default: 100")
    add("--strand", choices=["unstranded", "forward", "reverse"], help="default: unstranded")
    add("--fragment-mean", type=float, metavar="N", help="default: 250")
    add("--fragment-sd", type=float, metavar="N", help="default: 25")
    add("--fragment-lengths", metavar="FILE", help="a table of length and weight, or 'empirical'")
    add("--error-rate", type=float, metavar="P", help="substitutions per base; default: 0.005")
    add("--error-profile", choices=["uniform", "illumina4", "illumina5"], help="default: uniform")
    add("--positional-bias", choices=["none", "rnaf", "cdnaf"], help="default: none")
    add("--name-sources", action="store_true", help="name reads number:transcript:start:end:strand")
    parser.set_defaults(command=write_reads)


def write_reads(options: Namespace) -> None:
    """Synthesize the reads that `options` specifies, and write them as FASTQ files."""
    from spikebench.config.base import validate_section
    from spikebench.config.library import Library
    from spikebench.io.fasta import read_fasta
    from spikebench.reads.output import is_replaceable, record_output, write_fastq
    from spikebench.reads.synthesis import synthesize_reads
    from spikebench.reads.target_counts import read_target_counts

    library = validate_section(Library, _build_raw_library(options))
    outputs = list(filter(None, (options.out1, options.out2)))
    inputs = [options.fasta, options.counts, library.fragment_length.table]
    check_output_paths(outputs, filter(None, inputs))
    for path in outputs:
        if path.is_file() and not is_replaceable(path):
            raise InputError(f"{path}: is not an earlier result, and would be lost; move it")
    if options.seed < 0:
        raise InputError("--seed cannot be negative")
    sequences, _ = read_fasta(options.fasta)
    counts = read_target_counts(sequences.names, options.counts, options.fasta)
    write_fastq(
        synthesize_reads(sequences, counts, library, options.seed, options.name_sources), outputs
    )
    for path in filter(Path.is_file, outputs):
        record_output(path)


def _build_raw_library(options: Namespace) -> dict[str, Any]:
    """Return the `library` config section that corresponds to `options`."""

    def drop_unset(**values: Any) -> dict[str, Any]:
        return {key: value for key, value in values.items() if value is not None}

    fragments = drop_unset(mean=options.fragment_mean, sd=options.fragment_sd)
    if source := options.fragment_lengths:
        if fragments:
            raise InputError("give either --fragment-lengths, or --fragment-mean and --fragment-sd")
        fragments = {"distribution": source} if source == "empirical" else {"table": source}
    if options.error_rate is not None and options.error_profile not in (None, "uniform"):
        raise InputError("give either --error-rate or --error-profile")
    return drop_unset(
        paired=options.out2 is not None,
        strand=options.strand,
        read_length=options.read_length,
        positional_bias=options.positional_bias,
        fragment_length=fragments,
        errors=drop_unset(rate=options.error_rate, profile=options.error_profile),
    )
