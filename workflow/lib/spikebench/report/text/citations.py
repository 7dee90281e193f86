"""List the references that a text cites."""

import csv
from pathlib import Path

CITATIONS_PATH = Path(__file__).parents[1] / "templates/citations.tsv"


def list_references(text: str) -> list[str]:
    """Return the full reference of each key, such as `Law et al. 2014`, in `text`."""
    rows = csv.DictReader(CITATIONS_PATH.read_text("utf-8").splitlines(), delimiter="\t")
    return [row["reference"] for row in rows if row["key"] in text]
