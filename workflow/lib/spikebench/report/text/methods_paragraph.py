"""Format the record of an analysis as a methods paragraph for a paper."""

from collections.abc import Iterator
from typing import Any

from spikebench.config.datasets import Dataset
from spikebench.methods.catalog import NORMALIZATIONS, TESTS
from spikebench.report.provenance import Provenance
from spikebench.report.text.formatting import join_names, pluralize_noun
from spikebench.report.text.verdict import get_overview
from spikebench.score.analysis_record import Adjustment
from spikebench.score.calls import FDR_THRESHOLD
from spikebench.score.diagnostics import SPIKE_INS, STABLE
from spikebench.score.tables import Tables

MAX_NAME_COUNT = 24
QUANTIFIER_CITATIONS = {"kallisto": "Bray et al. 2016", "salmon": "Patro et al. 2017"}
BH = "the Benjamini-Hochberg procedure (Benjamini and Hochberg 1995)"
ADJUSTMENT_SENTENCES = {
    Adjustment.BENJAMINI_HOCHBERG: f"P-values were adjusted by {BH}.",
    Adjustment.INDEPENDENT_FILTERING: (
        f"P-values were adjusted by {BH}, after DESeq2's independent filtering on the mean count."
    ),
    Adjustment.MONTE_CARLO: f"P-values were adjusted by {BH} within each Monte Carlo instance.",
    Adjustment.OVERLAP: "The overlap served as the q-value, with no multiple-testing adjustment.",
    Adjustment.CUSTOM: f"The q-values were the test's own or, if it gave none, those of {BH}.",
}


def format_methods_paragraph(tables: Tables, provenance: Provenance, dataset_name: str) -> str:
    """Describe the input, the controls and each method of the dataset whose `tables` are given."""
    dataset = provenance.get_dataset(dataset_name)
    sentences = [
        *_describe_reads(tables, dataset, provenance),
        *_describe_counts(tables, dataset, provenance.versions["spikebench"]),
        *_describe_controls(tables, dataset),
    ]
    overview = get_overview(tables)
    for record in tables["method_records"].itertuples() if "method_records" in tables else ():
        sentences += _describe_method(record)
    if (threshold := overview["fold_threshold"]) > 1:
        sentences.append(
            f"The null hypothesis was a change of at most {threshold:g}-fold "
            "(McCarthy and Smyth 2009)."
        )
    return " ".join(sentences) + (
        f" Features with q < {FDR_THRESHOLD} were called changed. Relative fold changes and "
        "q-values compare each endogenous feature with the median one, on size factors from the "
        "endogenous features alone."
    )


def _describe_reads(tables: Tables, dataset: Dataset, provenance: Provenance) -> Iterator[str]:
    if "read_qc" not in tables:
        return
    name, library, count = dataset.quantifier, dataset.library, dataset.bootstraps
    program = f"{name} {provenance.versions.get(name, '')}".strip()
    program += f" ({QUANTIFIER_CITATIONS[name]})"
    strands = join_names(tables["read_qc"]["strand"])
    programs = provenance.settings.get("programs", {})
    if (
        name == "kallisto"
        and count > 1
        and library.overhang
        and not programs.get("kallisto_bootstraps")
    ):
        yield (
            f"Reads were pseudoaligned with {program}, and abundances were estimated from its "
            "equivalence classes by spikebench's implementation of kallisto's EM algorithm."
        )
    else:
        yield f"Reads were quantified with {program}."
    seed = f" (seed {provenance.settings['seed']})" if count else ""
    yield f"The strand setting was {strands}, and {count} bootstraps were drawn{seed}."
    if stated := library.model_dump(exclude_unset=True, include={"fragment_length", "overhang"}):
        yield f"The library settings were {', '.join(f'{k} = {v}' for k, v in stated.items())}."


def _describe_counts(tables: Tables, dataset: Dataset, version: str) -> Iterator[str]:
    overview, limits = get_overview(tables), dataset.filter
    yield (
        f"Counts of {pluralize_noun(overview['samples'], 'sample')} were analyzed with spikebench "
        f"{version}, which implements the methods below in Python."
    )
    for column, values in dataset.keep.items():
        yield f"Only samples whose {column} was {' or '.join(values)} were used."
    if dataset.sum_by:
        yield f"Technical replicates with the same {dataset.sum_by} were summed."
    if tables["data_record"]["is_length_scaled"].iloc[0]:
        yield "Gene counts were computed as length-scaled TPM (Soneson et al. 2015)."
    elif dataset.genes:
        yield "Transcript counts were summed to genes, with no length correction."
    samples = pluralize_noun(overview["smallest_group"], "sample")
    if limits.min_share is not None:
        samples = f"{100 * limits.min_share:g}% of the samples"
    yield (
        f"The {overview['tested']:,} features with {limits.min_count:g} or more counts in at least "
        f"{samples} were kept. The design was {dataset.design}, and the tested effects were: "
        f"{'; '.join(tables['overview']['comparison'])}."
    )


def _describe_controls(tables: Tables, dataset: Dataset) -> Iterator[str]:
    record, kind = tables["data_record"].iloc[0], get_overview(tables)["control_kind"]
    if record["is_whole_table"]:
        yield "No feature was set aside as a spike-in."
    if not (ids := list(record["control_ids"])):
        return
    kits = tables.get("dose_response")
    names = join_names(ids, MAX_NAME_COUNT)
    if kind == STABLE:
        yield f"The control was {names}, the feature with the most stable fraction of the reads."
    elif kind != SPIKE_INS or dataset.controls:
        yield f"The controls were {len(ids):,} {kind}: {names}."
    else:
        pattern = f" whose names match {dataset.spike_ins}" if dataset.spike_ins else ""
        kit_names = "" if kits is None else f"{join_names(kits['kit'])} "
        yield f"The controls were {len(ids):,} {kit_names}spike-ins{pattern}."
    for kit, rows in () if kits is None else kits.groupby("kit", sort=False):
        if rows["mix"].nunique() > 1:
            mixes = rows.groupby("mix")["sample"].agg(join_names, MAX_NAME_COUNT)
            assignments = "; ".join(f"mix {mix} in {samples}" for mix, samples in mixes.items())
            yield f"Counts were adjusted for the known {kit} amounts ({assignments})."
    if len(doses := list(record["doses"])):
        labels = tables["samples"]["sample"] + " " + doses
        yield (
            "Spike-in counts were divided by the declared dose per cell "
            f"({join_names(labels, MAX_NAME_COUNT)})."
        )
    elif kind == SPIKE_INS:
        yield "Every sample was assumed to have received the same dose of spike-ins per cell."


def _describe_method(record: Any) -> Iterator[str]:
    """Describe one row of the table `method_records`."""
    source = describe_normalization(record.normalization, record.normalization_description)
    test = describe_test(record.test, record.test_description)
    if record.test in ("edger_ql", "edger_divided") and "legacy = True" not in record.test_options:
        test += ", as in edgeR 4 (Chen et al. 2025)"
    options = record.normalization_options, record.test_options
    suffixes = [text and f", with {text}" for text in options]
    yield f"For {record.method}, size factors were taken from {source}{suffixes[0]}."
    if record.denominator:
        yield f"The reference feature was {record.denominator}."
    if record.excluded_samples:
        yield (
            f"The controls failed in {record.excluded_samples}, so the global shift was "
            "estimated from the other samples; all samples were tested."
        )
    yield f"Changes were tested with {test}{suffixes[1]}."
    if record.seed:
        yield f"The random seed was {record.seed}."
    yield ADJUSTMENT_SENTENCES[record.adjustment]


def describe_test(name: str, custom_description: str) -> str:
    """Return a noun phrase for a built-in or custom test."""
    if name in TESTS:
        return TESTS[name].description
    return f"the custom test {name}" + (custom_description and f" ({custom_description})")


def describe_normalization(name: str, custom_description: str, controls: str = "controls") -> str:
    """Return a noun phrase for the source of a normalization's size factors."""
    if name in NORMALIZATIONS:
        return NORMALIZATIONS[name].description.format(controls=controls)
    return f"the custom normalization {name}" + (custom_description and f" ({custom_description})")
