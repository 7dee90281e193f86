"""The base class and the field types of all config sections."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from spikebench.core.errors import InputError, suggest_correction


class Section(BaseModel):
    """An immutable config section, in which an unknown key is an error."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _reject_unknown_keys(cls, raw_section: Any) -> Any:
        for key in raw_section if isinstance(raw_section, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(
                    f"unknown key '{key}'; {suggest_correction(str(key), cls.model_fields)}"
                )
        return raw_section


def _expand_home(path: Path) -> Path:
    try:
        return path.expanduser()
    except RuntimeError:
        raise ValueError(
            f"'{path}' names the home directory of a user who does not exist"
        ) from None


def _require_existing_path(path: Path) -> Path:
    path = _expand_home(path)
    if not path.exists():
        raise ValueError(f"'{path}' does not exist")
    return path


def _validate_output_directory(path: Path) -> Path:
    path = _expand_home(path)
    if set("{}") & set(str(path)):
        raise ValueError(f"'{path}' has a brace, which Snakemake would parse as a wildcard")
    if path.exists() and not path.is_dir():
        raise ValueError(f"'{path}' is a file, not a directory")
    return path


def _validate_name(name: str) -> str:
    if not 0 < len(name.encode()) <= 100 or not name.isprintable():
        raise ValueError(f"{name!r} cannot be a name: use 1 to 100 printable characters")
    return name


def _format_validation_error(error: ValidationError) -> str:
    """Format the first error in `error` as `location: cause`."""
    details = error.errors()[0]
    location = ".".join(str(part) for part in details["loc"] if "[" not in str(part))
    cause = details["msg"].removeprefix("Value error, ")
    if details["type"] not in ("value_error", "missing"):
        cause = f"{cause[0].lower()}{cause[1:]}, not {str(details['input'])[:60]!r}"
    return f"{location}: {cause}" if location else cause


def validate_section[Model: Section](model: type[Model], raw_section: object) -> Model:
    """Parse `raw_section` as `model`. Raise `InputError` for the first invalid value."""
    try:
        return model.model_validate(raw_section)
    except ValidationError as error:
        raise InputError(_format_validation_error(error)) from None


Name = Annotated[str, AfterValidator(_validate_name)]
ExistingPath = Annotated[Path, AfterValidator(_require_existing_path)]
File = Annotated[Path, AfterValidator(_expand_home)]
"""A path that need not exist yet, since it may be a download."""
OutputDirectory = Annotated[Path, AfterValidator(_validate_output_directory)]
"""A directory that the workflow writes to."""
Proportion = Annotated[float, Field(ge=0, le=1)]
