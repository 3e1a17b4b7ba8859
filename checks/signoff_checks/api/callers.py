"""The code that still uses a Python name or signature which a patch removed or changed. It is found by names alone."""

import ast
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from inspect import Parameter, Signature

import griffe

from signoff_checks.patch.patch import Patch
from signoff_checks.syntax.nodes import parse_python

Member = griffe.Object | griffe.Alias
_KINDS = {
    griffe.ParameterKind.positional_only: Parameter.POSITIONAL_ONLY,
    griffe.ParameterKind.positional_or_keyword: Parameter.POSITIONAL_OR_KEYWORD,
    griffe.ParameterKind.var_positional: Parameter.VAR_POSITIONAL,
    griffe.ParameterKind.keyword_only: Parameter.KEYWORD_ONLY,
    griffe.ParameterKind.var_keyword: Parameter.VAR_KEYWORD,
}
_BUILT_IN_MEMBERS = {name for kind in (str, list, dict, set) for name in dir(kind)}
_Use = ast.expr | ast.alias


def left_behind(patch: Patch, home: str, names: Sequence[str], old: Member, new: Member | None) -> Iterator[str]:
    """`names` is its path in the file `home`, such as a class and a method."""
    *owners, name = names[:-1] if names[-1] == "__init__" and len(names) > 1 else names
    store, tree = patch.store, patch.change.after
    sources = store.read_many(tree, (path for path in store.grep(tree, name, syntax="-Fw") if path.endswith(".py")))
    definition = re.compile(rf"def {name}\(|\.{name} *(:[^=\n]*)?=[^=]".encode())
    namesakes = {path for path, text in sources.items() if len(definition.findall(text)) > bool(new and path == home)}
    added = {file.path: file.added for file in patch.files if file.path in sources}
    for path, content in sources.items():
        module = parse_python(content) or ast.Pass()
        if owners:
            knows_it = owners[-1].encode() in content and path not in namesakes
            uses = _members(module, owners[-1], name, is_plain=knows_it or not (namesakes or name in _BUILT_IN_MEMBERS))
        else:
            uses = _globals(module, home, name, is_home=path == home)
        updated = {node.target for node in ast.walk(module) if isinstance(node, ast.AugAssign)}
        if not new and any(isinstance(getattr(use, "ctx", None), ast.Store) for use in uses - updated):
            continue  # it is set somewhere else now
        calls = (node for node in ast.walk(module) if isinstance(node, ast.Call) and node.func in uses)
        misfits = (call for call in calls if _misfits(call, old, new, is_new=call.lineno in added.get(path, ())))
        yield from (f"{path}:{line}" for line in sorted({use.lineno for use in (misfits if new else uses)}))


def _members(module: ast.AST, owner: str, name: str, *, is_plain: bool) -> set[_Use]:
    """With `is_plain`, nothing else is likely to have a member of that name."""
    classes = (node for node in ast.walk(module) if isinstance(node, ast.ClassDef))
    own = (node for node in classes if owner in (node.name, *(_last_name(base) for base in node.bases)))
    inside = {inner for node in own for inner in ast.walk(node)}
    return {
        node
        for node in ast.walk(module)
        if isinstance(node, ast.Attribute) and node.attr == name
        if (node in inside if (on := _last_name(node.value)) in ("self", "cls") else is_plain or on == owner)
    }


def _globals(module: ast.AST, home: str, name: str, *, is_home: bool) -> set[_Use]:
    """A package around its module may pass it on, so a use through any of them counts."""
    modules, nodes = set(home.removesuffix(".py").split("/")), list(ast.walk(module))
    sources = (node for node in nodes if isinstance(node, ast.ImportFrom))
    from_it = (node for node in sources if not node.module or node.module.rpartition(".")[2] in modules)
    imports = [alias for node in from_it for alias in node.names if alias.name == name]
    local = {alias.asname or name for alias in imports} | ({name} if is_home else set())
    dotted = (node for node in nodes if isinstance(node, ast.Attribute) and node.attr == name)
    return {
        *imports,
        *(node for node in nodes if isinstance(node, ast.Name) and node.id in local),
        *(node for node in dotted if _last_name(node.value) in modules),
    }


def _last_name(node: ast.expr) -> str:
    """`Cart` for `shop.Cart`, `Cart()` or `Cart[int]`."""
    if isinstance(node, ast.Call | ast.Subscript):
        return _last_name(node.func if isinstance(node, ast.Call) else node.value)
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def _misfits(call: ast.Call, old: Member, new: Member | None, *, is_new: bool) -> bool:
    """Whether it fitted the old signature and does not fit the new, or was left as it is while parameters moved."""
    if not (isinstance(old, griffe.Function) and isinstance(new, griffe.Function)):
        return False
    if any(isinstance(value, ast.Starred) for value in call.args) or not all(word.arg for word in call.keywords):
        return False
    before, after = _bound(call, old), _bound(call, new)
    if before is None or after is None:
        return before is not None
    return not is_new and any(after.get(name, value) != value for name, value in before.items())


def _bound(call: ast.Call, function: griffe.Function) -> dict[str, object] | None:
    """Which argument each parameter gets. None if the call does not fit."""
    has_self = bool(function.parent and function.parent.is_class) and "staticmethod" not in function.labels
    parameters = [
        Parameter(p.name, _KINDS[p.kind], default=Parameter.empty if p.required or "var" in p.kind.name else None)
        for p in list(function.parameters)[has_self:]
        if p.kind
    ]
    with suppress(TypeError):
        keywords = {word.arg or "": word.value for word in call.keywords}
        return dict(Signature(parameters).bind(*call.args, **keywords).arguments)
    return None
