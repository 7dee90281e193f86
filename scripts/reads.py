"""Synthesize the reads of some samples, and stream them into the quantifier."""

from pathlib import Path

from job import create_quantifier, run_job, snakemake

from spikebench.config.tasks import SequencingTask
from spikebench.io.fasta import read_fasta
from spikebench.io.files import write_directory_atomically
from spikebench.quantify.engines import derive_sample_seed
from spikebench.quantify.streamed import quantify_simulated_reads
from spikebench.simulate.experiment import Experiment

with run_job(snakemake) as output, write_directory_atomically(snakemake.output[0]) as directory:
    quantifier = create_quantifier(output)
    sequences, _ = read_fasta(snakemake.input.fasta)
    for task in map(SequencingTask.model_validate, snakemake.params.tasks):
        experiment = Experiment.load(Path(snakemake.input.simulated, str(task.number)))
        sample = experiment.samples.index[task.sample_index]
        quantify_simulated_reads(
            quantifier,
            Path(snakemake.input.indexed),
            sequences,
            experiment.transcripts[sample].to_numpy(),
            task.library,
            task.bootstraps,
            derive_sample_seed(task.seed, sample),
            directory / str(task.number) / sample,
            task.keep_reads,
        )
