"""A list of methods, divided into jobs."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from spikebench.config.methods import MethodEntry
from spikebench.dag.user_files import find_user_files
from spikebench.io.file_names import to_file_name
from spikebench.methods.loading import find_normalization, find_test, get_module_name
from spikebench.methods.selection import Method, MethodList
from spikebench.methods.specs import MethodSpec


@dataclass(frozen=True)
class MethodSet:
    """The methods of a study, a dataset or one job."""

    selection: MethodList

    @property
    def methods(self) -> list[Method]:
        """Every method that may run, whether the data have controls or not."""
        return self.selection.possible

    @cached_property
    def groups(self) -> dict[str, MethodSet]:
        """The methods of each job: a tool's, except that a custom normalization has its own job."""
        custom = self.selection.custom
        entries: dict[str, list[MethodEntry]] = {}
        for entry in self.selection.entries:
            name = find_test(entry.test, custom).tool.name
            if entry.normalization and find_normalization(entry.normalization, custom).custom:
                name += f"+{entry.normalization}"
            entries.setdefault(to_file_name(name), []).append(entry)
        return {name: self._select_entries(group) for name, group in entries.items()}

    @cached_property
    def params(self) -> dict[str, Any]:
        """The selection, as a job's params hold it."""
        return self.selection.model_dump(mode="json")

    @property
    def normalizations(self) -> list[MethodSpec]:
        """The normalization of each method."""
        return [method.normalization for method in self.methods]

    @property
    def specs(self) -> list[MethodSpec]:
        """The normalization and the test of each method."""
        return [spec for method in self.methods for spec in (method.normalization, method.test)]

    @property
    def is_custom(self) -> bool:
        """Whether any method runs a user's code."""
        return any(spec.custom for spec in self.specs)

    def _select_entries(self, entries: list[MethodEntry]) -> MethodSet:
        names = [name for entry in entries for name in (entry.test, entry.normalization)]
        custom = {
            kind: {
                name: method.model_dump(exclude={"description"})
                for name, method in methods.items()
                if name in names
            }
            for kind, methods in self.selection.custom
        }
        fields = self.params | {"entries": entries, "custom": custom}
        return MethodSet(MethodList(**fields))


def list_user_files(specs: Iterable[MethodSpec]) -> list[str]:
    """List the files of the custom methods among `specs`."""
    custom_specs = {(type(spec), spec.name): spec for spec in specs if spec.custom}
    return sorted({str(path) for spec in custom_specs.values() for path in find_user_files(spec)})


def list_kernel_families(specs: Iterable[MethodSpec]) -> list[str]:
    """List the families of compiled kernels that `specs` run."""
    return sorted({spec.kernels for spec in specs if spec.kernels})


def list_modules(specs: Iterable[MethodSpec]) -> list[str]:
    """List the modules of the built-in methods, which are imported at run time."""
    return sorted({get_module_name(spec) for spec in specs if not spec.custom})
