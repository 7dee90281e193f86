"""Read a user's FASTQ files. Every format error names the file."""

from collections.abc import Iterator, Sequence
from itertools import islice, zip_longest
from pathlib import Path

import dnaio
from xopen import xopen

from spikebench.core.errors import InputError
from spikebench.io.files import translate_read_errors

RECORDS_PER_BLOCK = 128
"""A block size that fits the CPU cache. Blocks of 1,024 records take 40% longer."""

Records = list[dnaio.SequenceRecord]


def read_blocks(files: Sequence[Path]) -> Iterator[list[Records]]:
    """Iterate over one file of single reads, or two of mates. A block has a list for each file."""
    offset = 0
    for mates in zip_longest(*map(_read_records, files), fillvalue=Records()):
        if len(files) == 2:
            _check_pairs(files, mates[0], mates[1], offset)
        elif not offset:
            _check_not_interleaved(files[0], mates[0])
        yield list(mates)
        offset += len(mates[0])


def _check_pairs(files: Sequence[Path], first: Records, second: Records, offset: int) -> None:
    """Raise `InputError` unless the reads of a block are mates. `offset` reads precede it."""
    if not _are_mates(first, second):
        index = [*map(dnaio.SequenceRecord.is_mate, first, second, strict=False)].index(False)
        raise InputError(
            f"{files[0]} and {files[1]} have different reads: read {offset + index + 1:,} is "
            f"{first[index].id!r} in the first and {second[index].id!r} in the second; expected "
            "mates in the same order"
        )
    if len(first) != len(second):
        short, long = files if len(first) < len(second) else files[::-1]
        read_count = offset + min(len(first), len(second))
        raise InputError(f"{short}: has {read_count:,} reads, but its mate file {long} has more")


def _check_not_interleaved(path: Path, records: Records) -> None:
    # The second condition excludes a file whose reads all have one name.
    if _are_mates(records[::2], records[1::2]) and not _are_mates(records[1::2], records[2::2]):
        raise InputError(f"{path}: has interleaved pairs; expected a file for each mate")


def _are_mates(first: Records, second: Records) -> bool:
    return all(map(dnaio.SequenceRecord.is_mate, first, second, strict=False))


def _read_records(path: Path) -> Iterator[Records]:
    """Yield the records of `path` in blocks. Raise `InputError` for an invalid or empty file."""
    try:
        with translate_read_errors(path), dnaio.open(path, open_threads=0) as reader:
            records = iter(reader)
            while True:
                block = Records()
                try:
                    block.extend(islice(records, RECORDS_PER_BLOCK))
                except dnaio.FastqFormatError:
                    if not _is_blank_after(path, 4 * reader.number_of_records):
                        raise
                    records = iter(())
                if not block:
                    break
                yield block
            if not reader.number_of_records:
                raise InputError(f"{path}: has no reads")
    except InputError:
        raise
    except (dnaio.FileFormatError, dnaio.UnknownFileFormat, ValueError) as error:
        raise InputError(f"{path}: invalid FASTQ: {error}") from None


def _is_blank_after(path: Path, line_count: int) -> bool:
    """Return whether only blank lines follow. The quantifiers accept those; dnaio does not."""
    with xopen(path, "rb", threads=0) as lines:
        return all(line.isspace() for line in islice(lines, line_count, None))
