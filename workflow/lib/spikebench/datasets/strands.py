"""Choosing among STAR's three columns of counts."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from spikebench.core.estimates import Estimates

log = logging.getLogger(__name__)

EstimatesByStrand = dict[str, Estimates]
"""One sample's counts for each of `STRANDS`."""

STRANDS = "unstranded", "forward", "reverse"
STRANDED_FRACTION = 0.8
"""A library is stranded if at least this fraction of its stranded counts is on one strand."""
MIN_STRANDED_FRACTION = 2 / 3
"""A sample with a smaller fraction on that strand contradicts the inference."""


def choose_strands(
    outputs: Sequence[Estimates | EstimatesByStrand], declared: Sequence[str | None] = ()
) -> list[Estimates]:
    """Select each sample's `declared` strand, and one inferred strand for all other samples.

    The columns count overlapping genes differently, so mixing them would cause spurious fold
    changes.
    """
    declared = declared or [None] * len(outputs)
    pairs = list(zip(outputs, declared, strict=True))
    undeclared = [output for output, strand in pairs if isinstance(output, dict) and strand is None]
    inferred, evidence = _infer_common_strand(undeclared) if undeclared else ("", "")
    estimates = []
    for output, strand in pairs:
        if isinstance(output, dict):
            reason = "for the samples declared so" if strand else f"since {evidence}"
            note = f"STAR's {strand or inferred} column was used, {reason}."
            output = output[strand or inferred]
            output = replace(output, notes=(*output.notes, note))
        estimates.append(output)
    for note in dict.fromkeys(note for output in estimates for note in output.notes):
        log.info("%s", note)
    return estimates


def _infer_common_strand(samples: list[EstimatesByStrand]) -> tuple[str, str]:
    """Return the strand that dominates in all `samples`, or `unstranded`, and the evidence."""
    totals = np.array(
        [[output[strand].counts.sum() for strand in STRANDS[1:]] for output in samples]
    )
    fractions = totals / np.maximum(totals.sum(axis=1, keepdims=True), 1)
    dominant_index = int(fractions.mean(axis=0).argmax())
    low, high = fractions[:, dominant_index].min(), fractions[:, dominant_index].max()
    strand = STRANDS[1 + dominant_index]
    span = " to ".join(dict.fromkeys([f"{low:.0%}", f"{high:.0%}"]))
    is_stranded = high >= STRANDED_FRACTION and low >= MIN_STRANDED_FRACTION
    evidence = f"{span} of each sample's stranded counts are {strand}"
    return strand if is_stranded else "unstranded", evidence
