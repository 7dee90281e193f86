# Validates the config and turns it into `plan`, which every rule asks for its inputs and settings.
#
# A job runs again when its params, its code, its program or the content of an input differ from
# those recorded in the results directory. So every setting that a job uses is a param, and every
# file that it reads is declared through `track`, which adds the job's fingerprint to its inputs.

import sys
from importlib.util import find_spec
from pathlib import Path

# A checkout has the package beside the rules. As a module from a URL, it must be installed.
sys.path.insert(0, str(Path(str(workflow.current_basedir)).parent / "lib"))
if not find_spec("spikebench"):
    sys.exit("spikebench: error: a module from a URL needs the package: pip install git+URL")

from spikebench.config.tasks import QuantificationTask, ScoringTask, SimulationTask
from spikebench.core.installation import ENVIRONMENT, SCRIPTS
from spikebench.core.seeds import derive_seed
from spikebench.dag.method_sets import list_kernel_families, list_modules, list_user_files
from spikebench.dag.plan import match_any
from spikebench.dag.real_datasets import SampleFiles
from spikebench.dag.resources import declare_resources
from spikebench.dag.run import WorkflowRun
from spikebench.dag.sizes import JobSizeEstimator
from spikebench.io.file_names import to_file_name

workflow_run = WorkflowRun(config, workflow, rules, version="0.3.1")
plan, track = workflow_run.plan, workflow_run.track_inputs
sizes = JobSizeEstimator(plan)
RESULTS = workflow_run.results_pattern
LOGS = f"{RESULTS}/logs"


def get_dataset(w):
    return plan.datasets[w.name]


def read_sample_files(w):
    """The sample table may name further files, which are known only once it has been read."""
    if get_dataset(w).config.counts:
        return SampleFiles(files={}, lanes={}, strands={})
    return SampleFiles.read(checkpoints.list_files.get(name=w.name).output[0])


def list_dataset_files(w):
    pending_paths = plan.list_pending_paths(w.name)
    quantifications = read_sample_files(w).list_quantifications(pending_paths)
    return [*get_dataset(w).config.files, *quantifications]


def list_quantified_samples(w):
    directory = plan.results / "quantify" / w.name / "samples"
    return [directory / to_file_name(sample) for sample in read_sample_files(w).lanes]


def list_compile_markers(specs):
    return plan.list_compile_markers(*list_kernel_families(specs))


def get_chunk_path(stage, w):
    chunk = plan.find_chunk_wildcards(w)
    return f"{plan.results}/{stage}/{chunk.name}/{chunk.chunk}"


def get_publishing_output(w):
    """Return an output of the job that writes the figure or table `w.file`."""
    directory, name, *_ = w.file.split("/")
    return f"{RESULTS}/report.html" if directory == "figures" else f"{RESULTS}/score/{name}/real"
