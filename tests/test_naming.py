"""Naming rules that ruff cannot check. CONTRIBUTING.md states them."""

import ast
import re
from functools import cache

from tests.helpers import ROOT

VERBS = """
    accept accumulate acquire add adjust advance aggregate align allocate analyze annotate append
    apply assemble assert assign attach average backtrack batch bin bind bootstrap broadcast build
    cache calibrate call cancel capture center check choose clamp classify clean clear climb clip
    close cluster coerce collapse collect combine compare compile complete compress compute
    concatenate configure connect convert copy correct count create crop declare decode decompress
    deduplicate define delete derive describe detect discard dispatch divide download downsample
    draw drop edit eliminate embed emit enable encode ensure enumerate escape estimate evaluate
    evict exchange exclude execute exit expand explain export extend extract factorize fail fetch
    fill filter find fingerprint finish fit fix flag flatten flush fork format gather generate get
    group guarantee handle hash identify import impute include increment index infer initialize
    insert install integrate interpolate intersect invert iterate join keep kill label launch limit
    link list load locate lock log look make map mark mask match maximize measure merge minimize
    moderate move multiply mutate normalize open order overload override overwrite pack pad pair
    parse partition permute pick plan plot pluralize pool precompile predict prefetch prefix prepare
    print probe process project prune publish push quantify query quote raise randomize rank read
    receive recommend record reduce register reject relativize release remove rename render renumber
    reorder replace report request require resample rescale reserve reset resolve restore restrict
    retain retrieve retry reuse reverse rewrite round run sample save scale scan schedule score
    search seed select send serialize serve set shift shorten show shrink shuffle simplify simulate
    skip smooth solve sort spawn split stack standardize start stop store stream strip submit
    subsample subset substitute subtract suggest sum summarize suppress swap synthesize tabulate
    take terminate test thin time tokenize touch trace track transform translate transpose trim
    truncate try unpack update use validate verify view visit wait walk warn wrap write
"""
PREDICATE_VERBS = "are can contains differs exceeds has is lacks matches needs passes should uses"
CONSTRUCTOR_PREFIXES = "as from to with without"
"""Python's conventions for constructors and conversions, such as `from_file` and `to_frame`."""
EVERYDAY_WORDS = """
    about beside fault faults folder folders found given mine ours own patience place places refusal
    refusals scatter share shares theirs wanted
"""
EVERYDAY_NAMES = "one ones"
"""These may be part of a name, such as `one_sided`, but not a whole name."""
RELEASED_NAMES = {
    ("config/examples/trimmed.py", "trimmed"),
    ("workflow/lib/spikebench/api.py", "benchmark"),
    ("workflow/lib/spikebench/api.py", "size_factors"),
    ("workflow/lib/spikebench/config/datasets.py", "folder"),
    ("workflow/lib/spikebench/config/simulation.py", "share"),
    ("workflow/lib/spikebench/config/study.py", "min_share"),
    ("workflow/lib/spikebench/core/count_data.py", "min_share"),
    ("workflow/lib/spikebench/pipelines/analysis.py", "folder"),
}
"""The (file, name) pairs that are exempt, since the manual of a released version shows them."""


@cache
def list_named_nodes():
    """Return the path, node and name of each binding in the project, except `RELEASED_NAMES`."""
    return [
        (relative_path, node, name)
        for directory in ("workflow/lib", "scripts", "tests", "config")
        for path in sorted((ROOT / directory).rglob("*.py"))
        for relative_path in [path.relative_to(ROOT).as_posix()]
        for node in ast.walk(ast.parse(path.read_text()))
        if (name := get_bound_name(node)) and (relative_path, name) not in RELEASED_NAMES
    ]


def split_words(name):
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name)]


def is_conventional(function):
    """Return whether Python, pytest or a library determines the form of the function's name."""
    decorators = " ".join(map(ast.unparse, function.decorator_list))
    return bool(
        re.fullmatch(r"__\w+__|main|pytest_\w+", function.name)
        or re.search(r"property|fixture|override", decorators)
    )


def find_functions_without_verb():
    allowed = {*VERBS.split(), *PREDICATE_VERBS.split(), *CONSTRUCTOR_PREFIXES.split()}
    return [
        f"{path}:{node.lineno}: {name}"
        for path, node, name in list_named_nodes()
        if isinstance(node, ast.FunctionDef)
        and not is_conventional(node)
        and allowed.isdisjoint(split_words(name)[:1])
    ]


def get_bound_name(node):
    match node:
        case ast.Name(name, ast.Store()) | ast.arg(name) | ast.Attribute(_, name, ast.Store()):
            return name
        case ast.FunctionDef(name) | ast.ClassDef(name):
            return name
    return ""


def find_everyday_identifiers():
    words, names = set(EVERYDAY_WORDS.split()), set(EVERYDAY_NAMES.split())
    return [
        f"{path}:{node.lineno}: {name}"
        for path, node, name in list_named_nodes()
        if name in names or not words.isdisjoint(split_words(name))
    ]


def test_function_names_start_with_verb():
    assert find_functions_without_verb() == []


def test_identifiers_contain_no_everyday_word():
    assert find_everyday_identifiers() == []
