"""Running the configs that the manual quotes, and parsing the manual's tables."""

import re
import shutil

from spikebench.config.reader import read_yaml
from tests.helpers import ROOT, run_workflow


def run_shipped_config(name, directory, shared):
    """Run config/NAME.yaml in `directory`, and return its results directory."""
    shutil.copytree(ROOT / "config", directory / "config")
    config = read_yaml(ROOT / "config" / f"{name}.yaml")
    run_workflow(directory, config | {"fetching": {"mirror": str(shared / "data")}})
    return directory / config["results"]


def read_documented_table(page, header):
    """Return the numbers of each row, by row name, of the table in docs/PAGE.md with `header`."""
    text = (ROOT / "docs" / f"{page}.md").read_text()
    lines = text[text.index(header) :].split("\n\n")[0].splitlines()[2:]
    cells = (line.split("|", 2)[1:] for line in lines)
    return {
        name.split(",")[0].strip(" `"): [
            float(number.replace(",", ""))
            for number in re.findall(r"\d+(?:,\d{3})*(?:\.\d+)?", rest)
        ]
        for name, rest in cells
    }
