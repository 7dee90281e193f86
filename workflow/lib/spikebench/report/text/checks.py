"""Format the checks of a real dataset's samples and controls."""

from collections.abc import Iterator

import pandas as pd

from spikebench.report.text.formatting import join_names, pluralize_noun
from spikebench.report.text.verdict import format_fold_interval, get_overview
from spikebench.score.diagnostics import STABLE
from spikebench.score.sample_checks import find_poorly_aligned, split_by_failed_controls
from spikebench.score.tables import Tables
from spikebench.score.verdict import TOTAL_COLUMNS

MAX_NAME_COUNT = 10
FLIPS_TEMPLATE = (
    "Compared with the relative changes, the changes per cell of {to} keep {kept:,} calls, reverse "
    "{reversed:,}, lose {lost:,} and add {gained:,}."
)
NOTE_TEMPLATES = {
    "denominator": "{normalization} chose {value} as its reference.",
    "w_group_correlation": (
        "The unwanted factor of {normalization} has a correlation of {value} with the "
        "group; near 1, adjusting for it removes the effect under test."
    ),
}


def list_warnings(tables: Tables) -> Iterator[str]:
    """Name the samples to inspect before trusting a result."""
    if "read_qc" in tables:
        yield from _list_read_warnings(tables["read_qc"])
    samples = tables["samples"]
    if "controls_failed" in samples and samples["controls_failed"].any():
        failed = samples[samples["controls_failed"].astype(bool)]
        labels = failed["sample"] + failed["control_reads"].map(" ({:,.0f} reads)".format)
        robust, distorted = map(join_names, split_by_failed_controls(tables))
        yield (
            f"The {get_overview(tables)['control_kind']} failed in "
            f"{join_names(labels, MAX_NAME_COUNT)}: they are too few, or far from the replicates'."
            + (robust and f" {robust} took the shift from the other samples.")
            + (distorted and f" They distort {distorted}: run that again without the sample.")
        )
    if (samples := tables.get("resemblance")) is None:
        return
    if len(swapped := samples[samples["resembles"] != ""]):
        labels = swapped["sample"] + " is labelled " + swapped["group"]
        labels += " but looks like " + swapped["resembles"]
        yield f"Check for swapped labels: {join_names(labels, MAX_NAME_COUNT, '; ')}."
    if len(outliers := samples["sample"][samples["is_outlier"]]):
        yield (
            f"{join_names(outliers, MAX_NAME_COUNT)} "
            f"{'is an outlier' if len(outliers) == 1 else 'are outliers'}: much further from the "
            "replicates than those are from each other. No sample was left out. To check that the "
            "results hold, repeat the analysis with a sample table that omits the outliers."
        )


def _list_read_warnings(read_qc: pd.DataFrame) -> Iterator[str]:
    if len(rows := find_poorly_aligned(read_qc)):
        labels = rows["sample"] + rows["aligned_fraction"].map(" ({:.0%})".format)
        yield (
            f"Few reads align to the transcripts in {join_names(labels, MAX_NAME_COUNT)}. Check "
            "for ribosomal RNA, contamination or an incomplete FASTA file; see read_qc.tsv."
        )
    if read_qc["strand"].nunique() > 1:
        strands = read_qc.groupby("strand")["sample"].agg(join_names)
        groups = "; ".join(f"{strand} in {names}" for strand, names in strands.items())
        yield f"The samples differ in strand ({groups}), so their library protocols may differ."


def describe_controls(tables: Tables) -> Iterator[str]:
    """State how many reads the controls have."""
    overview = get_overview(tables)
    if count := overview["controls"]:
        reads = tables["samples"]["control_reads"]
        subject = f"The {count:,} {overview['control_kind']} that set the scale have"
        yield (
            f"{'The only control has' if count == 1 else subject} {reads.min():,.0f} to "
            f"{reads.max():,.0f} reads per sample."
        )
        if count > 1 and "controls" in tables:
            largest = tables["controls"].iloc[tables["controls"]["share"].argmax()]
            yield f"The most abundant, {largest['target_id']}, has {largest['share']:.0%} of them."


def describe_contrast(tables: Tables) -> Iterator[str]:
    """State a contrast's size, its change in total RNA, and the normalizations' notes."""
    overview = get_overview(tables)
    yield (
        f"The model has {pluralize_noun(overview['samples'], 'sample')} and "
        f"{pluralize_noun(overview['tested'], 'feature')}."
    )
    if overview["control_kind"] != STABLE:
        if pd.notna(overview["total_change"]):
            interval = format_fold_interval(*overview[TOTAL_COLUMNS])
            yield f"Total RNA, which abundant features dominate, changes {interval}."
        for flips in tables["flips"].to_dict("records") if "flips" in tables else ():
            if flips["to"] == overview["table"]:
                yield FLIPS_TEMPLATE.format_map(flips)
    for note in tables["notes"].to_dict("records") if "notes" in tables else ():
        if note["finding"] in NOTE_TEMPLATES:
            yield NOTE_TEMPLATES[note["finding"]].format_map(note)
