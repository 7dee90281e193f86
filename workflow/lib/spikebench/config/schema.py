"""The config's JSON Schema, for editors and the workflow catalog.

python -m spikebench.config.schema > workflow/schemas/config.schema.yaml
"""

from typing import Any

import yaml
from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from spikebench.config.root import Config
from spikebench.config.study import Study

# What the validators accept besides the declared types.
SHORTHANDS = {
    ("Study", "replicates"): "integer",
    ("SpikeIns", "dosing_error"): "number",
    ("CustomMethod", "depends_on"): "string",
    ("CustomMethod", "command"): "string",
    ("Dataset", "fasta"): "string",
    ("Dataset", "fastq"): "string",
}


class _WithoutTitles(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def config_schema() -> str:
    models = models_json_schema(
        [(Config, "validation"), (Study, "validation")], schema_generator=_WithoutTitles
    )[1]["$defs"]
    for (model, key), kind in SHORTHANDS.items():
        stated = models[model]["properties"][key]
        about = {name: stated.pop(name) for name in ("default", "description") if name in stated}
        models[model]["properties"][key] = about | {"anyOf": [stated, {"type": kind}]}
    models["MethodEntry"] = {"anyOf": [{"type": "string"}, models["MethodEntry"]]}
    del models["Dataset"]["required"]
    root, study = models.pop("Config"), {"$ref": "#/$defs/Study"}
    root["properties"]["defaults"] |= study
    root["properties"]["studies"]["anyOf"][0]["additionalProperties"] = {
        "anyOf": [dict(study), {"type": "null"}]
    }
    header = {"$schema": GenerateJsonSchema.schema_dialect}
    return yaml.safe_dump(
        header | root | {"$defs": models}, sort_keys=False, default_flow_style=None, width=100
    )


if __name__ == "__main__":
    print(f"# Made by spikebench.config.schema from the typed config.\n{config_schema()}", end="")
