"""The checks of a sample's FASTQ files, beside the quantification that follows them."""

from functools import partial

from spikebench.config.library import Library
from spikebench.io.digests import hash_path
from spikebench.quantify.index import get_or_build_index
from spikebench.quantify.runner import quantify_sample
from spikebench.quantify.scan import scan_lane
from spikebench.quantify.sketch import KmerSketch
from spikebench.reads.output import write_fastq
from spikebench.reads.synthesis import synthesize_reads
from tests.quantify.quantifiers import locate_quantifier
from tests.speed.reads import prepare_inputs
from tests.speed.timing import Timing, time_call

SIZES = {"small": (3000, 10**6), "large": (20_000, 10**7)}


def check_files(files, index):
    for path in files:
        hash_path(path)
    scan_lane(files, KmerSketch.from_directory(index))


def measure_stage(size, directory):
    transcript_count, read_count = SIZES[size]
    sequences, counts = prepare_inputs(transcript_count, read_count, directory)
    kallisto = locate_quantifier("kallisto")
    index = get_or_build_index(kallisto, [directory / "t.fa"])
    for library in (Library(), Library(paired=False)):
        files = [directory / f"{mate}.fq.gz" for mate in range(1 + library.paired)]
        write_fastq(synthesize_reads(sequences, counts, library, 1), files)
        quantify = partial(
            quantify_sample, kallisto, index, files, library, 0, 1, directory / "out"
        )
        yield Timing(
            f"Checking {read_count:,} {'pairs' if library.paired else 'single reads'}",
            "Python",
            time_call(partial(check_files, files, index)),
            "kallisto quant",
            time_call(quantify),
        )
