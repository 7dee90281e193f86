"""Sets of spike-ins: the commercial kits, and user-defined sets."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from spikebench.core.arrays import Integers, Mask
from spikebench.core.resources import read_resource_table

ID_SUFFIX = re.compile(r"(\.\d+)?(_gene|_transcript)?$")
"""A version number, and the suffix that nf-core/rnaseq appends to additional sequences."""


@dataclass(frozen=True)
class SpikeInSet:
    """The naming scheme of a set of spike-ins and, for a kit, the amounts of its members."""

    name: str
    pattern: str
    """A regular expression that finds a member in a feature name. Its groups fill `id_template`."""
    id_template: str = ""
    """The format string of a member's ID in `table`."""
    file: str | None = None
    """The file name of the kit's table in the package's resources."""
    min_control_amount: float = 0
    """Members above this mean amount are controls. Rarer members have too few counts."""
    prefilter_pattern: str = ""
    """A fast regular expression that every member's name matches. Other names are not parsed."""
    needs_table: bool = False
    """Whether a member must be in `table`, because other features also match `pattern`."""
    chromosome: str = ""
    """The artificial chromosome of the members. A feature on it is a member of unknown amount."""

    @cached_property
    def table(self) -> pd.DataFrame:
        """Each member's alias, length and amount in each mix, indexed by ID."""
        if self.file is None:
            return pd.DataFrame(columns=["alias", "length", "1"])
        return read_resource_table(self.file, index_col="target_id")

    @property
    def mixes(self) -> list[str]:
        """The names of the kit's mixes."""
        return list(self.table.columns[2:])

    def parse_ids(self, names: pd.Index) -> pd.Index:
        """Return the ID of the member or gene that each of `names` denotes, or NaN."""
        ids = pd.Series(self._parse_rows(names), dtype=str)
        return pd.Index(ids.reindex(range(len(names))))

    def _parse_rows(self, names: pd.Index) -> dict[int, str]:
        """Return the ID for each row of `names` that denotes a member or a gene."""
        pattern, known_ids = re.compile(self.pattern), self._amounts.index

        def parse_id(name: str) -> str | None:
            if member := self._aliases.get(ID_SUFFIX.sub("", name)):
                return member
            if self.chromosome and self.chromosome in re.split(r"[\W_]", name):
                return self.chromosome
            if not (match := pattern.search(name)):
                return None
            member = self.id_template.format(*match.groups()).upper() or name
            return None if self.needs_table and member not in known_ids else member

        names = names.astype(str)
        rows = np.flatnonzero(names.str.contains(self.prefilter_pattern))
        ids = zip(rows.tolist(), map(parse_id, names[rows].tolist()), strict=True)
        return {row: member for row, member in ids if member is not None}

    def match_members(self, names: pd.Index) -> Mask:
        """Return a mask of the `names` that denote a member of this set."""
        is_member = np.zeros(len(names), bool)
        is_member[list(self._parse_rows(names))] = True
        return is_member

    def get_amounts(self, names: pd.Index) -> pd.DataFrame:
        """Return the amounts, shape (name_count, mix_count), with NaN where they are unknown.

        A gene's name has the gene's amount only if no other name belongs to that gene. Otherwise it
        is an unknown part of the gene, such as a novel isoform or LRGASP's locus SIRV1A.
        """
        ids = self.parse_ids(names)
        genes = self._get_genes(ids)
        is_part = (ids == genes) & genes.duplicated(keep=False)
        return self._amounts.reindex(ids.where(~is_part)).set_axis(names)

    def get_table_ids(self, names: pd.Index) -> pd.Index:
        """Return the ID with a known amount to which each name's counts belong, or NaN.

        The parts of a gene add up to that gene, unless its isoforms are among `names`.
        """
        ids = self.parse_ids(names)
        is_known = self.get_amounts(names).notna().all(axis=1).to_numpy()
        genes = self._get_genes(ids)
        is_whole_gene = genes.isin(self._amounts.index) & ~genes.isin(genes[is_known])
        return ids.where(is_known | is_whole_gene)

    def is_below_control_amount(self, names: pd.Index) -> Mask:
        """Return a mask of the `names` whose mean amount is at most `min_control_amount`."""
        return (self.get_amounts(names).mean(axis=1) <= self.min_control_amount).to_numpy()

    @cached_property
    def _amounts(self) -> pd.DataFrame:
        """The amount of each member, and of each gene, in each mix."""
        member_amounts = self.table[self.mixes].astype(float)
        return pd.concat([member_amounts, member_amounts.groupby(self.table["alias"]).sum()])

    @cached_property
    def _aliases(self) -> dict[str, str]:
        """The member for each accession. It is empty if the aliases are genes."""
        aliases = self.table["alias"]
        return dict(zip(aliases, aliases.index, strict=True)) if aliases.is_unique else {}

    def _get_genes(self, ids: pd.Index) -> pd.Index:
        """Return the gene of each of `ids`, or the ID itself if `table` has none."""
        return pd.Index([self._genes.get(member, member) for member in ids.tolist()], dtype=str)

    @cached_property
    def _genes(self) -> dict[str, str]:
        return dict(self.table["alias"].dropna().items())


ERCC = SpikeInSet(
    "ERCC",
    r"(?i)(?:^|[\W_])[gt]?ERCC[-_. ]?(\d{5})(?!\d)",
    "ERCC-{}",
    "ercc.tsv",
    min_control_amount=2**3,
    prefilter_pattern=r"(?i)ercc|^[A-Z]{2}\d{6}",
)
SIRV = SpikeInSet(
    "SIRV",
    r"(?i)(?:^|[\W_])[gt]?SIRV[-_]?(\d+)",
    "SIRV{}",
    "sirv.tsv",
    prefilter_pattern="(?i)sirv",
)
SEQUINS = SpikeInSet(
    "Sequins",
    # FLAIR writes READ_GENE or ISOFORM_GENE, and FLAMES writes GENE_START_END_NUMBER.
    r"^(?i:[gt]|g?spike_?in_|sequins?_|[0-9a-f-]{36}_)?(R[12]_\d+(?:_\d+)?)(?:\.\d+)?"
    r"(?:_gene|_transcript|_R[12]_\d+|_\d{3,}_\d+_\d+|\|.*)?$",
    "{}",
    "sequins.tsv",
    prefilter_pattern=r"R[12]_\d|chrIS",
    needs_table=True,
    chromosome="chrIS",
)
KITS = {"ercc": ERCC, "sirv": SIRV, "sequins": SEQUINS}


def match_kit_members(names: pd.Index) -> Mask:
    """Return a mask of the `names` that denote a member of any of `KITS`."""
    return np.any([kit.match_members(names) for kit in KITS.values()], axis=0)


def get_kit_names(features: pd.Index, annotation: pd.DataFrame | None) -> pd.Index:
    """Return the name by which to look up each feature in the kits.

    It is the feature's ID or, if that names a member less precisely, a cell of its `annotation`
    (features x columns). An isoform is more precise than a gene, and a gene than a chromosome.
    """
    if annotation is None:
        return features
    names, precision = features.to_numpy(object, copy=True), _rank_precision(features)
    for _, column in annotation.items():
        cells = pd.Index(column, dtype=str).fillna("")
        # A description may mention a member, or the virus SIRV2, without being one.
        cell_precision = _rank_precision(cells) * ~cells.str.contains(" ", regex=False)
        is_better = cell_precision > precision
        names[is_better], precision[is_better] = cells[is_better], cell_precision[is_better]
    return pd.Index(names, dtype=str)


def _rank_precision(names: pd.Index) -> Integers:
    """Return 3 for a tabulated member, 2 for a gene, 1 for another member, and else 0."""
    precision = np.zeros(len(names), np.int64)
    for kit in KITS.values():
        ids = kit.parse_ids(names)
        is_match = [ids.isin(kit.table.index), ids.isin(kit.table["alias"]), ids.notna()]
        precision = np.maximum(precision, np.select(is_match, [3, 2, 1]))
    return precision


def is_disabling_pattern(pattern: str | None) -> bool:
    """Return whether `pattern` is `none`, which disables the detection of spike-ins."""
    return pattern is not None and pattern.lower() == "none"


def find_spike_ins(names: pd.Index, pattern: str | None) -> tuple[Mask, Mask]:
    """Return masks of all spike-ins among `names`, and of those that match `pattern`.

    The members of a kit are spike-ins even if they do not match `pattern`.
    """
    if is_disabling_pattern(pattern):
        return np.zeros(len(names), bool), np.zeros(len(names), bool)
    matches_pattern = (
        SpikeInSet("user-defined", pattern).match_members(names)
        if pattern
        else np.zeros(len(names), bool)
    )
    return matches_pattern | match_kit_members(names), matches_pattern
