"""Format a plan: the replicates, depth and spike-in dose that meet its goals."""

from math import floor

import pandas as pd

from spikebench.report.text import formatting
from spikebench.report.text.formatting import format_interval, format_read_count
from spikebench.score.calls import FDR_THRESHOLD
from spikebench.score.plan_recommendation import DOSE_MARGIN, Plan
from spikebench.score.verdict import MIN_CONTROL_READS


def format_advice(plan: Plan) -> dict[str, str]:
    """Format the advice, by goal."""
    goals = plan.goals
    power = f"{100 * goals.power:g}%"
    return {
        f"To find {power} of the genes that change {goals.fold_change:g}-fold": _format_genes(plan),
        f"To detect a {goals.shift:g}-fold global shift {power} of the time": _format_shift(plan),
        "Spike-in dose": _format_dose(plan),
    }


def format_plan(plan: Plan, assumptions: list[str]) -> str:
    """Format the advice and its `assumptions` for the terminal."""
    blocks = [f"{goal}: {advice}" for goal, advice in format_advice(plan).items()]
    return "\n\n".join(map(formatting.wrap_text, [*blocks, " ".join(assumptions)]))


def tabulate_plan(plan: Plan) -> pd.DataFrame:
    """Tabulate the sensitivity at each depth and the power for a shift, by replicates."""
    genes = plan.genes.assign(
        cell=plan.genes["sensitivity"].map(_format_power)
        + plan.genes["verdict"].map(lambda verdict: " (FDR fails)" * (verdict == "fails"))
    )
    table = genes.pivot(index="replicates", columns="depth", values="cell")
    table.columns = [f"sensitivity at {format_read_count(depth)} reads" for depth in table.columns]
    table["highest FDR"] = (
        genes.groupby("replicates")["signed_fdr"].max().map(formatting.format_percent)
    )
    powers = plan.pilot_shifts[["power", "pessimistic_power"]].map(_format_power)
    return table.join(powers.add_prefix("shift_"), how="right").reset_index()


def _format_power(power: float) -> str:
    """Round down, so that a design below the goal never appears to meet it."""
    return f"{min(floor(100 * power + 1e-9), 99)}%"


def _format_genes(plan: Plan) -> str:
    valid, sufficient = plan.valid_designs, plan.sufficient_designs
    if valid.empty:
        return "the FDR fails at every design that was simulated."
    row = sufficient.iloc[0] if len(sufficient) else valid.iloc[valid["sensitivity"].argmax()]
    text = (
        f"{row['replicates']} replicates per group at {format_read_count(row['depth'])} reads each "
        f"have a sensitivity of {_format_power(row['sensitivity'])} at q < {FDR_THRESHOLD}, with "
        f"an FDR of {format_interval(*row[['signed_fdr', 'signed_fdr_low', 'signed_fdr_high']])}."
    )
    if sufficient.empty:
        return f"no simulated design is sufficient. At best, {text}"
    alternatives = " or ".join(
        f"{design.replicates} replicates at {format_read_count(design.depth)}"
        for design in sufficient[1:].itertuples()
    )
    return text + (alternatives and f" With fewer reads, use {alternatives}.")


def _format_shift(plan: Plan) -> str:
    rows, count = plan.pilot_shifts, plan.find_min_replicates("power")
    row = rows.loc[count] if count else rows.iloc[-1]
    text = (
        f"{'' if count else 'even '}{row.name} replicates per group at "
        f"{format_read_count(plan.pilot_depth)} reads each have a power of "
        f"{'' if count else 'only '}{_format_power(row['power'])}."
    )
    if count and (pessimistic_count := plan.find_min_replicates("pessimistic_power")) != count:
        text += (
            " If the pilot underestimates the dosing error, the power may be as low as "
            f"{_format_power(row['pessimistic_power'])}, and "
            f"{pessimistic_count or f'more than {rows.index[-1]}'} replicates are needed."
        )
    return text


def _format_dose(plan: Plan) -> str:
    multiple, depth = plan.recommend_dose()
    fraction = f"{100 * multiple * plan.pilot_fraction:.2g}% of the reads"
    text = f"add enough for at least {fraction}."
    if plan.has_spike_ins:
        text = f"add at least {multiple:g} times the pilot's dose per cell, about {fraction}."
        text += " The pilot's dose is sufficient." if multiple < 1 else ""
    return (
        f"{text} At {format_read_count(depth)} reads, that minimum keeps the power for a shift and "
        f"{MIN_CONTROL_READS:,} control reads per sample, with a {DOSE_MARGIN}-fold margin."
    )
