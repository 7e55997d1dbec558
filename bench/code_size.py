"""How much code a function stands on, for the ladder's lines of code."""

import ast
import functools
import importlib.util
from pathlib import Path

FORMS = ("impls.loops", "impls.vectorized", "impls.numba")  # not the contracts, which all share

type Definition = tuple[str, str]  # a module, and a name at its top level


def lines_of(module: str, name: str) -> int:
    """The statements of this definition, and of all that it uses in its file or in our forms.

    A statement counts as one line however it is wrapped. Docstrings and imports do not count.
    """
    reached, statements = [(module, name)], set()
    for home, defined in reached:
        if node := _outline(home)[0].get(defined):
            statements |= {each for each in ast.walk(node) if _is_code(each)}
            reached += [used for used in _uses(home, node) if used not in reached]
    return len(statements)


def _is_code(node: ast.AST) -> bool:
    docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return isinstance(node, ast.stmt) and not docstring


def _uses(module: str, node: ast.AST) -> set[Definition]:
    imported, used = _outline(module)[1], set()
    for each in ast.walk(node):
        match each:
            case ast.Attribute(value=ast.Name(id=name), attr=attribute) if name in imported:
                used.add((".".join(imported[name]), attribute))
            case ast.Name(id=name):
                used.add(imported.get(name, (module, name)))
    return used


@functools.cache
def _outline(module: str) -> tuple[dict[str, ast.stmt], dict[str, Definition]]:
    """What it defines and what it imports from our forms, by name."""
    defined: dict[str, ast.stmt] = {}
    imported: dict[str, Definition] = {}
    try:
        spec = importlib.util.find_spec(module)
    except ModuleNotFoundError:  # the attribute was of a class or a function
        spec = None
    for node in ast.parse(Path(spec.origin).read_bytes()).body if spec and spec.origin else []:
        match node:
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                defined[name] = node
            case ast.Assign(targets=[target]):
                defined |= {
                    each.id: node for each in ast.walk(target) if isinstance(each, ast.Name)
                }
            case ast.ImportFrom(module=str(source), names=names) if source.startswith(FORMS):
                imported |= {each.asname or each.name: (source, each.name) for each in names}
    return defined, imported
