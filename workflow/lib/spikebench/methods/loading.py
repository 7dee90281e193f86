"""Resolve a method name to its spec, and load the spec's function."""

import inspect
import os
import sys
import traceback
from annotationlib import Format
from collections.abc import Callable, Mapping
from contextvars import copy_context
from copy import deepcopy
from dataclasses import dataclass
from functools import cache, cached_property, partial
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from pkgutil import resolve_name
from typing import Any
from weakref import WeakValueDictionary

from pydantic import create_model

from spikebench.config.base import Section, validate_section
from spikebench.config.methods import Custom, CustomMethod, get_function_name
from spikebench.core.errors import (
    InputError,
    MethodError,
    SpikebenchError,
    quote_names,
    suggest_correction,
)
from spikebench.methods.catalog import NORMALIZATIONS, TESTS
from spikebench.methods.specs import MethodSpec, Normalization, Test, Tool
from spikebench.runtime.worker import Worker

ENTRY_POINTS = "spikebench.methods"
SUPPLIED = "seed", "true_scale", "log2_threshold", "table_path"
"""Parameters that the runner fills, if a function has them. They are not options."""

type NameOrFunction = str | Callable[..., Any]


def find_test(requested: NameOrFunction, custom: Custom) -> Test:
    """Return the spec of a built-in, custom or plug-in test, or of a function."""

    def create_spec(name: str, method: CustomMethod, **fields: Any) -> Test:
        return Test(name, tool=Tool(name), takes_offsets=True, custom=method, **fields)

    return _find_spec("test", requested, TESTS, custom.tests, create_spec)


def find_normalization(requested: NameOrFunction, custom: Custom) -> Normalization:
    """Return the spec of a built-in, custom or plug-in normalization, or of a function."""

    def create_spec(name: str, method: CustomMethod, **fields: Any) -> Normalization:
        return Normalization(
            name,
            sees_shift=bool(method.uses_controls),
            tests_controls=method.receives_controls,
            custom=method,
            **fields,
        )

    return _find_spec(
        "normalization", requested, NORMALIZATIONS, custom.normalizations, create_spec
    )


def _find_spec[Spec: MethodSpec](
    kind: str,
    requested: NameOrFunction,
    built_in: Mapping[str, Spec],
    custom: Mapping[str, CustomMethod],
    create_spec: Callable[..., Spec],
) -> Spec:
    """Resolve `requested` as a callable, then as a custom, built-in or plug-in method's name."""
    if clashing := built_in.keys() & custom.keys():
        raise InputError(f"custom: {quote_names(clashing)} is built in; choose another name")
    if callable(requested):
        method = CustomMethod(function=requested)
        return create_spec(get_function_name(requested), method, **_get_spec_fields(method))
    if requested in custom:
        return create_spec(requested, custom[requested], **_get_spec_fields(custom[requested]))
    if requested.lower() in built_in:
        return built_in[requested.lower()]
    if point := _find_plug_ins().get(requested):
        package = find_spec(point.module.partition(".")[0])
        paths = (package.submodule_search_locations or [str(package.origin)]) if package else []
        return create_spec(
            requested,
            CustomMethod.model_construct(),
            function=point.value,
            description="",
            files=tuple(map(Path, paths)),
        )
    known = [*built_in, *custom, *_find_plug_ins()]
    raise InputError(f"unknown {kind} '{requested}'; {suggest_correction(requested, known)}")


def _get_spec_fields(method: CustomMethod) -> dict[str, Any]:
    """Return the `MethodSpec` keyword arguments that follow from the settings of `method`."""
    # Path.is_file would raise for a word that is too long to be a name, such as inline code.
    scripts = [Path(word) for word in method.command or () if os.path.isfile(word)]  # noqa: PTH113
    return {
        "function": method.function or "",
        "description": method.description or "",
        "files": tuple(filter(None, (*scripts, method.file, *method.depends_on))),
        "needs_controls": bool(method.uses_controls),
        "needs_bootstraps": "bootstraps" in method.placeholders,
    }


@cache
def _find_plug_ins() -> dict[str, EntryPoint]:
    return {point.name: point for point in entry_points(group=ENTRY_POINTS)}


@dataclass(frozen=True)
class Function:
    """A loaded normalization or test."""

    call: Callable[..., Any]
    parameters: Mapping[str, inspect.Parameter]
    """The parameters that follow the data, the design and the scale."""
    takes_any_option: bool

    @property
    def options(self) -> list[str]:
        """The parameters that a user may set."""
        return [name for name in self.parameters if name not in SUPPLIED]

    def validate_options(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """Convert `options` to their annotated types. Drop those that equal their defaults."""
        fields: dict[str, Any] = {
            name: (self.parameters[name].annotation, self.parameters[name].default)
            for name in options
        }
        model = create_model("Options", __base__=Section, **fields)
        return validate_section(model, options).model_dump(exclude_defaults=True)


def get_module_name(spec: MethodSpec) -> str:
    """Return the name of the module that defines a built-in method."""
    stage = "differential" if isinstance(spec, Test) else "normalize"
    return f"spikebench.{stage}.{str(spec.function).partition(':')[0]}"


def load_function(spec: MethodSpec) -> Function:
    """Load the function of `spec`. Raise `InputError` if it cannot take a method's inputs."""
    call, signature = _load_callable(spec)
    leading = ["data", "design", "scale"][: 3 if isinstance(spec, Test) else 2]
    try:
        signature.bind_partial(*leading)
    except TypeError:
        raise InputError(f"{spec.name} must take ({', '.join(leading)})") from None
    parameters = list(signature.parameters.values())
    keywords = {
        parameter.name: parameter
        for parameter in parameters[len(leading) :]
        if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
    }
    takes_any_option = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)
    return Function(call, keywords, takes_any_option)


def _load_callable(spec: MethodSpec) -> tuple[Callable[..., Any], inspect.Signature]:
    """Return a callable that cannot modify its caller's data, and the method's signature."""
    method = spec.custom
    if not method:
        call = resolve_name(f"{get_module_name(spec)}:{str(spec.function).partition(':')[2]}")
        return call, inspect.signature(call)
    if method.command or method.table:
        from spikebench.methods.custom import create_file_function  # It imports pandas.

        call = create_file_function(spec)
        return call, inspect.signature(call)
    function = _UserFunction(spec.function, method.file)
    if callable(spec.function) and "timeout" not in method.model_fields_set:
        # In the caller's process, a debugger and the function's side effects keep working.
        return function.run_on_copies, function.get_signature()
    source = method.file and (method.file.resolve(), method.file.read_bytes())
    key = id(spec.function) if callable(spec.function) else spec.function, source, method.timeout
    worker = _workers.setdefault(key, Worker(function, method.timeout))
    try:
        return partial(_run_in_worker, worker), worker.call("get_signature")
    except SpikebenchError as error:
        raise InputError(f"{spec.function}: cannot be loaded: {error}") from error.__cause__


_workers: WeakValueDictionary[object, Worker] = WeakValueDictionary()
"""Methods that share a function share its process, which ends when none of them is left."""


def _run_in_worker(worker: Worker, /, *inputs: Any, **options: Any) -> Any:
    return worker.call("run", inputs, options)


@dataclass
class _UserFunction:
    """A user's function. Whatever it raises, on import or when called, becomes a `MethodError`."""

    reference: NameOrFunction
    """The function, `file.py:name` or `module:name`."""
    path: Path | None

    def get_signature(self) -> inspect.Signature:
        """Return the names and kinds alone: defaults and annotations may not be picklable."""
        signature = _call_guarded(
            lambda: inspect.signature(self._function, annotation_format=Format.STRING)
        )
        return inspect.Signature(
            [
                inspect.Parameter(name, parameter.kind)
                for name, parameter in signature.parameters.items()
            ]
        )

    def run(self, inputs: tuple[Any, ...], options: dict[str, Any]) -> Any:
        return _call_guarded(lambda: self._function(*inputs, **options))

    def run_on_copies(self, /, *inputs: Any, **options: Any) -> Any:
        """Run on copies of `inputs` and of the context, which holds NumPy's error state."""
        return copy_context().run(self.run, deepcopy(inputs), options)

    @cached_property
    def _function(self) -> Callable[..., Any]:
        if callable(self.reference):
            return self.reference
        if self.path:
            return getattr(_import_file(self.path.resolve()), self.reference.rpartition(":")[2])
        return resolve_name(self.reference)


def _call_guarded(call: Callable[[], Any]) -> Any:
    """Return `call()`. Convert an unexpected exception to a `MethodError` with its source line."""
    try:
        return call()
    except SpikebenchError:
        raise
    except (Exception, SystemExit) as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        cause = f"{type(error).__name__}: {' '.join(str(error).split())}"
        raise MethodError(f"{cause} ({Path(frame.filename).name}, line {frame.lineno})") from error


def _import_file(path: Path) -> Any:
    """Compile the source directly: Python's bytecode cache misses an edit within one second."""
    spec = spec_from_file_location(f"spikebench_custom_{path.stem}", path)
    assert spec
    module = sys.modules[spec.name] = module_from_spec(spec)
    sys.path.insert(0, str(path.parent))  # As for a script. Only the worker's process is affected.
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module
