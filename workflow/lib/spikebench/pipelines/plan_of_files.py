"""Plan an experiment from a pilot's files, and write the plan to a directory."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from spikebench.config.datasets import Dataset
from spikebench.config.goals import Goals
from spikebench.core.errors import InputError
from spikebench.datasets.baseline import fit_baseline, read_pilot
from spikebench.datasets.comparisons import read_samples_and_check_files
from spikebench.io.output_directory import open_output_directory
from spikebench.io.tsv import write_tsv
from spikebench.pipelines import planning
from spikebench.pipelines.analysis import REPORT_FILE
from spikebench.pipelines.analysis_of_files import compute_checksums, list_input_files
from spikebench.report.provenance import CONFIG_FILE, describe_run
from spikebench.report.text.formatting import format_read_count, pluralize_noun
from spikebench.report.text.plan import format_plan
from spikebench.score.plan_recommendation import Plan

BASELINE, GENES, SHIFTS = "baseline.tsv", "genes.tsv", "shift_power.tsv"
FIGURES = [
    f"figures/{name}.{kind}" for name in ("genes", "shift") for kind in ("png", "pdf", "tsv")
]


def plan_files(
    dataset: Dataset,
    goals: Goals,
    output_directory: Path,
    *,
    command: str,
    announce: Callable[[str], None],
    progress: bool,
) -> None:
    """Evaluate designs for the pilot in `dataset`. `announce` gets the advice before any figure."""
    if goals.shift == 1:
        raise InputError("shift: expected a fold change other than 1, such as 1.5 or 0.5")
    inputs = list_input_files(dataset, read_samples_and_check_files(dataset))
    with open_output_directory(
        output_directory,
        "plan",
        [BASELINE, GENES, SHIFTS, REPORT_FILE, CONFIG_FILE, *FIGURES],
        inputs,
    ) as output:
        data, design = read_pilot(dataset)
        passing = planning.apply_filter(data, design, dataset.filter)
        pilot = planning.describe_pilot(data, design, passing, goals.dosing_error)
        baseline, sampled = planning.sample_baseline(fit_baseline(data, design), data, passing)
        baseline.write_table(output.staging / BASELINE)
        config = planning.build_gene_config(
            baseline, output.staging / BASELINE, sampled, pilot, goals, dataset.filter
        )
        assumptions = [
            (
                f"The pilot has {pluralize_noun(len(data.samples), 'sample')} of "
                f"{format_read_count(pilot.depth)} reads on average."
            ),
            baseline.origin,
            *_describe_spike_ins(pilot, goals),
            f"In the simulations, {planning.CHANGED_FRACTION:.0%} of the "
            f"{(passing & data.is_endogenous).sum():,} genes that pass "
            f"its filter change, half of them up, and {planning.METHOD} tests them.",
            *data.notes,
        ]
        genes = planning.simulate_gene_power(config, sampled, pilot, progress)
        shifts = planning.tabulate_shift_power(pilot, goals)
        plan = Plan(
            goals,
            genes,
            shifts,
            planning.round_depth(pilot.depth),
            pilot.rounded_fraction,
            float(pilot.control_fractions.sum()),
            pilot.has_controls,
        )
        write_tsv(genes, output.staging / GENES)
        write_tsv(shifts, output.staging / SHIFTS)
        announce(format_plan(plan, assumptions))

        from spikebench.report.writer import write_plan  # Matplotlib is slow to import.

        remarks = [
            f"It was run as: {command}",
            (
                f"The baseline is a sample of the genes with {sampled:.1%} of the reads, so the "
                "depths below are that fraction of the real ones."
            ),
        ]
        config["reference"] = {"baseline": str(output.path.resolve() / BASELINE)}
        provenance = describe_run(
            config, remarks=remarks, checksums=compute_checksums(inputs), directory=output_directory
        )
        write_plan(plan, assumptions, provenance, output.staging)


def _describe_spike_ins(pilot: planning.Pilot, goals: Goals) -> Iterator[str]:
    fraction = f"{100 * pilot.spike_in_fraction:.2g}% of the reads"
    errors = dict.fromkeys(f"{variance**0.5:.0%}" for variance in pilot.dosing_variances)
    error = " and ".join(errors) + (" in the two groups" if len(errors) > 1 else "")
    if pilot.has_controls:
        yield f"Its spike-ins take {fraction}."
    else:
        yield f"It has no spike-ins, so ERCC spike-ins at {fraction} are assumed."
    if goals.dosing_error is not None:
        yield f"Their dose has the stated standard deviation of {error} between samples."
    elif np.isinf(pilot.df):
        yield (
            f"Their dose is assumed to have a standard deviation of {error} between samples; set "
            "that with --dosing-error."
        )
    else:
        yield f"Their dose has a standard deviation of {error} beyond the counting noise."
    if pilot.group_recovery_sd:
        yield (
            f"They disagree about the shift between the pilot's groups, with a standard deviation "
            f"of {pilot.heterogeneity.sd:.2f} log2. The plan assumes the same disagreement, which "
            "more replicates do not reduce."
        )
