"""The `spikebench analyze` command."""

import sys
from argparse import Namespace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spikebench.cli.dataset_options import add_dataset_options, build_dataset, format_command_line
from spikebench.core.errors import ERROR_PREFIX, InputError, quote_names

if TYPE_CHECKING:
    from spikebench.config.datasets import Dataset
    from spikebench.config.root import Config


DATA_SECTIONS = "datasets", "studies", "reference", "defaults", "downloads"
"""The config sections that `--samples` makes irrelevant. Their files then need not exist."""


def add_command(commands: Any) -> None:
    """Register `analyze` with the subparsers `commands`."""
    parser = commands.add_parser("analyze", help="normalize and test your own data")
    add_dataset_options(parser, required=False)
    add = parser.add_argument
    add(
        "--method",
        action="append",
        metavar="M",
        help=(
            "TEST+NORMALIZATION; may be repeated. A test alone takes anchored if there are "
            "controls, and else its default normalization. Default: voom"
        ),
    )
    add(
        "--fold-threshold",
        type=float,
        metavar="FOLD",
        help="test for a fold change greater than this value, such as 1.5",
    )
    add(
        "--config",
        type=Path,
        metavar="FILE",
        help="a config, for its methods, custom, programs and seed; without --samples, for its "
        "dataset and results too. An earlier analysis's resolved_config.yaml repeats it, "
        "also with other --samples",
    )
    add("--seed", type=int, metavar="N", help="the seed of randomized tests and bootstraps")
    add("--out", type=Path, metavar="DIR", help="the output directory")
    add_fastq = parser.add_argument_group(
        "for a sample table with the columns fastq_1 and fastq_2"
    ).add_argument
    add_fastq(
        "--fasta",
        type=Path,
        action="append",
        metavar="FILE",
        help="the transcripts; repeat it for the spike-ins",
    )
    add_fastq("--quantifier", choices=["kallisto", "salmon"], help="default: kallisto")
    add_fastq("--bootstraps", type=int, metavar="N", help="default: 30")
    add_fastq(
        "--fragment-length",
        type=float,
        nargs=2,
        metavar=("MEAN", "SD"),
        help="required for single-end reads",
    )
    add_fastq(
        "--min-aligned-fraction",
        type=float,
        metavar="P",
        help="reject a sample if a smaller fraction of its reads aligns; default: 0.05",
    )
    add_fastq("--threads", type=int, default=1, metavar="N", help="default: 1")
    parser.set_defaults(command=run_analysis)


def run_analysis(options: Namespace) -> int:
    """Analyze the dataset in `options`. Return the exit code, which is 1 if a method failed."""
    from spikebench.pipelines.analysis import REPORT_FILE
    from spikebench.pipelines.analysis_of_files import analyze_files
    from spikebench.report.provenance import read_checksums

    config, dataset = _resolve_settings(options)
    failures = analyze_files(
        config,
        dataset,
        threads=options.threads,
        command=format_command_line(options),
        earlier_checksums=read_checksums(options.config) if options.config else {},
        announce=partial(print, flush=True),
    )
    print(f"\nReport: {config.results / REPORT_FILE}")
    for name, cause in failures.items():
        print(f"spikebench: {ERROR_PREFIX}{name}: {cause}", file=sys.stderr)
    return int(bool(failures))


def _is_rerun_with_new_samples(options: Namespace, raw_config: dict[str, Any]) -> bool:
    """Return whether `--config` is an earlier analysis's resolved config, rerun with `--samples`.

    The config's single dataset is then kept, and only its sample table is replaced.
    """
    from spikebench.report.provenance import read_checksums

    datasets = raw_config.get("datasets")
    return bool(
        options.samples
        and not (options.counts or options.path)
        and read_checksums(options.config)
        and isinstance(datasets, dict)
        and [type(settings) for settings in datasets.values()] == [dict]
    )


def _resolve_settings(options: Namespace) -> tuple[Config, Dataset]:
    """Return the config and the dataset to analyze. Command-line options override `--config`."""
    from spikebench.config.reader import read_yaml
    from spikebench.config.root import Config, parse_config

    if (options.seed or 0) < 0 or options.threads < 1:
        raise InputError("--seed cannot be negative, and --threads must be at least 1")
    config, base_dataset, is_rerun = Config(), None, False
    if options.config:
        raw_config = read_yaml(options.config)
        if is_rerun := _is_rerun_with_new_samples(options, raw_config):
            (settings,) = raw_config["datasets"].values()
            settings["samples"] = options.samples
        elif options.samples:
            raw_config = {
                key: value for key, value in raw_config.items() if key not in DATA_SECTIONS
            }
        config = parse_config(raw_config, str(options.config))
    if is_rerun or not options.samples:
        if len(config.datasets) != 1:
            detail = (
                f"; {options.config} has {quote_names(config.datasets) or 'none'}"
                if options.config
                else ""
            )
            raise InputError(f"give --samples, or a --config with one dataset{detail}")
        (base_dataset,) = config.datasets.values()
    if options.samples and not options.out:
        raise InputError("give --out, the output directory")
    dataset = build_dataset(options, base_dataset)
    overrides = {
        "methods": options.method or dataset.methods or config.methods,
        "seed": config.seed if options.seed is None else options.seed,
        "results": (options.out or config.results).expanduser(),
    }
    return config.model_copy(update=overrides), dataset
