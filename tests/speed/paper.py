"""Time config/paper.yaml on 2 cores, from an empty cache and with no kernel compiled.

The real transcriptome is timed too if the shared data are present.
"""

import os

import yaml

from spikebench.io.tsv import write_tsv
from tests.conftest import SHARED_DIRECTORY
from tests.helpers import ROOT
from tests.speed.timing import Timing, time_spikebench
from tests.speed.workflow import summarize_logs
from tests.verification.fit_human import fit_finnish_baseline
from tests.verification.local_inputs import write_human_fasta


def measure_stage(size, directory):
    if size == "small":
        return
    yield from time_grid("the paper's grid", {}, directory / "builtin")
    if (SHARED_DIRECTORY / "data").is_dir():
        fasta, baseline = directory / "human.fa", directory / "baseline.tsv"
        write_human_fasta(SHARED_DIRECTORY, fasta)
        write_tsv(fit_finnish_baseline(SHARED_DIRECTORY / "data", fasta).reset_index(), baseline)
        reference = {"builtin": None, "transcripts": None, "intersect": True}
        reference |= {"baseline": str(baseline), "fasta": str(fasta)}
        yield from time_grid("the same on real transcripts", reference, directory / "real")


def time_grid(job, reference, directory):
    directory.mkdir()
    (directory / "c.yaml").write_text(yaml.safe_dump({"results": "out", "reference": reference}))
    caches = {name: str(directory / name) for name in ("SPIKEBENCH_CACHE", "NUMBA_CACHE_DIR")}
    arguments = "run", "--cores", 2, "--configfile", ROOT / "config/paper.yaml", "c.yaml"
    cost = time_spikebench(*arguments, cwd=directory, env=os.environ | caches)
    yield Timing(job, "workflow", cost)
    yield from summarize_logs(directory / "out/logs")
