"""The `methods` and `custom` sections: which normalization goes with which test."""

import re
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, PlainSerializer, field_validator, model_validator
from pydantic.json_schema import SkipJsonSchema

from spikebench.config.base import ExistingPath, Name, Section
from spikebench.core.errors import suggest_correction
from spikebench.core.installation import EXAMPLES
from spikebench.io.file_names import to_file_name

MAX_METHODS = 200
PLACEHOLDER = re.compile(r"(?<!\$)\{([A-Za-z_]\w*)\}")
PLACEHOLDERS = (
    *("counts", "estimates", "tpm", "lengths", "bootstraps", "samples", "design", "controls"),
    *("features", "size_factors", "factors", "options", "seed", "out", "python", "examples"),
)
TABLE_PLACEHOLDERS = "study", "experiment", "normalization"


def get_function_name(function: Callable[..., Any]) -> str:
    """Return the name under which the results list `function`."""
    return getattr(function, "__name__", type(function).__name__).strip("<>")


PythonFunction = SkipJsonSchema[
    Annotated[Callable[..., Any], PlainSerializer(get_function_name, when_used="json")]
]


class CustomMethod(Section):
    """A user's normalization or test."""

    command: list[str] | None = Field(None, min_length=1)
    """A program and its arguments, with placeholders such as `{counts}` and `{out}`. No shell."""
    function: str | PythonFunction | None = None
    """In place of `command`: a Python function, as `file.py:name`."""
    table: str | None = Field(None, min_length=1)
    """In place of `command`: the results of a test that ran elsewhere, as a path with `{study}`,
    `{experiment}` and optionally `{normalization}`."""
    uses_controls: bool | None = None
    """Whether the method takes the scale from the controls. If `false`, it gets the data without
    them. If it is not given, the report says nothing about what the method needs."""
    description: str | None = Field(None, max_length=1000)
    """A phrase that describes the method in the report."""
    timeout: float = Field(3600, gt=0)
    """Seconds that a command or a function may take for one experiment before it fails."""
    depends_on: list[ExistingPath] = Field([])
    """Further files or directories. Editing one runs the method again."""

    @model_validator(mode="before")
    @classmethod
    def _wrap_callable(cls, value: Any) -> Any:
        return {"function": value} if callable(value) else value

    @field_validator("command", mode="before")
    @classmethod
    def _split_command(cls, value: Any) -> Any:
        return shlex.split(value) if isinstance(value, str) else value

    @field_validator("depends_on", mode="before")
    @classmethod
    def _wrap_single_path(cls, value: Any) -> Any:
        return [value] if isinstance(value, str | Path) else value

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        if sum(source is not None for source in (self.command, self.function, self.table)) != 1:
            raise ValueError("give one of `command`, `function` and `table`")
        if self.command and "out" not in self.placeholders:
            raise ValueError("the command needs {out}, the table that it is to write")
        known = TABLE_PLACEHOLDERS if self.table else PLACEHOLDERS
        if unknown := sorted(self.placeholders - set(known)):
            hint = suggest_correction(unknown[0], known)
            raise ValueError(f"unknown placeholder {{{unknown[0]}}}; {hint}")
        if self.uses_controls is False and "controls" in self.placeholders:
            raise ValueError("the command takes {controls}, but `uses_controls` is false")
        if isinstance(self.function, str) and not (self.file and self.file.is_file()):
            raise ValueError(f"`function`: {self.function!r} is not an existing `file.py:name`")
        return self

    @property
    def placeholders(self) -> set[str]:
        """The names in braces in `command` or `table`."""
        words = self.command or [self.table or ""]
        return {name for word in words for name in PLACEHOLDER.findall(word)}

    @property
    def receives_controls(self) -> bool:
        """Whether spike-ins and reference genes are always among the method's rows."""
        return self.uses_controls is not False

    def format_table(self, **values: object) -> str:
        """Return `table` with the placeholders in `values` replaced by safe file names."""
        return PLACEHOLDER.sub(
            lambda match: to_file_name(str(values[match[1]])) if match[1] in values else match[0],
            self.table or "",
        )

    @property
    def file(self) -> Path | None:
        """The path of a function that is given as `file.py:name`."""
        path = self.function.rpartition(":")[0] if isinstance(self.function, str) else ""
        return Path(path.replace("{examples}", str(EXAMPLES))).expanduser() if path else None


class Custom(Section):
    """The user's methods."""

    tests: dict[Name, CustomMethod] = Field({})
    """Your own tests, by name."""
    normalizations: dict[Name, CustomMethod] = Field({})
    """Your own normalizations, by name."""

    @model_validator(mode="after")
    def _check_normalizations(self) -> Self:
        for name, method in self.normalizations.items():
            for placeholder in method.placeholders & {"size_factors", "factors"}:
                raise ValueError(f"normalization '{name}': only a test gets {{{placeholder}}}")
            if method.table:
                raise ValueError(f"normalization '{name}': only a test can be a `table`")
            if name == "sample":
                raise ValueError(
                    "normalization 'sample': size_factors.tsv has a column of that name"
                )
        return self


class MethodEntry(Section):
    """A test paired with a normalization, and their options."""

    test: str | PythonFunction
    """A built-in or custom test."""
    normalization: str | PythonFunction | None = None
    """A built-in or custom normalization. By default the test's usual one or, on real data with
    controls, `anchored`."""
    name: Name | None = None
    """What the results call it. By default `<test>+<normalization>`."""
    options: dict[str, Any] = Field({})
    """Each goes to the test or the normalization, whichever has it."""
    sweep: dict[str, Annotated[list[Any], Field(min_length=1)]] = Field({})
    """Lists of values by option. Each combination is a method of its own."""

    @model_validator(mode="before")
    @classmethod
    def _parse_shorthand(cls, value: Any) -> Any:
        if callable(value):
            return {"test": value}
        if not isinstance(value, str):
            return value
        test, _, normalization = "".join(value.split()).partition("+")
        return {"test": test, "normalization": normalization or None}
