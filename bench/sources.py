"""Reads Python files as text: the source that the report shows, and what a file defines."""

import ast
import functools
import importlib.util
from pathlib import Path
from typing import Any


def source_of(file: str, name: str) -> str:
    """The top-level definition of `name`, then the file's functions that it uses.

    If `name` is not simply a function there, the whole file.
    """
    text, statements = _read(file)
    functions = {node.name: node for node in statements if isinstance(node, ast.FunctionDef)}
    if name not in functions:
        return text
    used = [name]
    for current in used:
        names = (node.id for node in ast.walk(functions[current]) if isinstance(node, ast.Name))
        used += [
            found for found in dict.fromkeys(names) if found in functions and found not in used
        ]
    return "\n\n\n".join(_text_of(functions[each], text.split("\n")) for each in used)


def outline_of(file: str) -> dict[str, Any]:
    """The file's top-level constants, and its functions as None, without running it."""
    outline: dict[str, Any] = {}
    for statement in _read(file)[1]:
        match statement:
            case ast.FunctionDef(name=name):
                outline[name] = None
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.Constant(value=value)):
                outline[name] = value
    return outline


@functools.cache
def _read(file: str) -> tuple[str, list[ast.stmt]]:
    text = importlib.util.decode_source(Path(file).read_bytes())
    return text, ast.parse(text).body


def _text_of(function: ast.FunctionDef, lines: list[str]) -> str:
    first = min([function.lineno, *(decorator.lineno for decorator in function.decorator_list)])
    return "\n".join(lines[first - 1 : function.end_lineno])
