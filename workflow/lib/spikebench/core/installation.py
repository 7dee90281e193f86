"""The paths of the workflow's files, in a checkout or in an installed wheel."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
ROOT = PACKAGE / "bundle" if (PACKAGE / "bundle").is_dir() else PACKAGE.parents[2]
SCRIPTS = ROOT / "scripts"
ENVIRONMENT = ROOT / "envs" / "spikebench.yaml"
RESOURCES = ROOT / "resources"
EXAMPLES = ROOT / "config" / "examples"
