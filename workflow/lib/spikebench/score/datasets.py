"""Score and describe one real dataset."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from spikebench.config.datasets import Truth
from spikebench.methods.runner import Run
from spikebench.score import real_calls
from spikebench.score.analysis_record import record_analysis
from spikebench.score.diagnostics import describe_contrast, describe_samples
from spikebench.score.realism import describe_counts
from spikebench.score.result_tables import write_results
from spikebench.score.shift import tabulate_shift, try_fit_shift
from spikebench.score.spike_in_response import describe_kit_response
from spikebench.score.tables import TablePart, describe_methods, label_parts


def describe_contrasts(runs: Sequence[Run], truth: Truth | None = None) -> Iterator[TablePart]:
    """Yield the tables of each contrast, and once those of the shared samples and controls."""
    for run in runs:
        outcome = try_fit_shift(run.comparison)
        if run is runs[0]:
            yield from describe_samples(run, outcome.value)
            yield from describe_kit_response(run.comparison.data)
            yield from record_analysis(run)
        shifts = tabulate_shift(run, outcome)
        parts = [
            *describe_methods(run),
            *describe_contrast(run, outcome, shifts),
            *real_calls.describe_results(run, truth),
            ("shift", shifts),
        ]
        yield from label_parts(parts, contrast=run.comparison.design.name)


def score_dataset(
    runs: Iterable[Run], truth: Truth | None, is_null: bool, output_directory: Path
) -> Iterator[TablePart]:
    """Yield the tables of `runs`. Also write the results of contrasts to `output_directory`.

    Resampled draws are only scored.
    """
    contrasts, previous_run = [], None
    for run in runs:
        if run.comparison.is_reported:
            contrasts.append(run)
            continue
        parts = list(describe_methods(run))
        if is_null:
            parts.append(real_calls.count_null_calls(run))
        elif run.comparison.held_out and previous_run:
            parts.append(real_calls.score_consistency(previous_run, run))
        previous_run = run
        yield from label_parts(parts, draw=run.comparison.draw)
    if contrasts:
        write_results(contrasts, output_directory)
        yield from describe_contrasts(contrasts, truth)
        yield from describe_counts(contrasts[0].comparison.data, contrasts[0].comparison.design)
