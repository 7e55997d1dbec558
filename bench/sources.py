"""The source text that the report shows for an implementation."""

import ast
import importlib.util
from pathlib import Path


def source_of(file: str, name: str) -> str:
    """The top-level definition of `name`, then the file's functions that it uses.

    If `name` is not simply a function there, the whole file.
    """
    text = importlib.util.decode_source(Path(file).read_bytes())
    functions = {n.name: n for n in ast.parse(text).body if isinstance(n, ast.FunctionDef)}
    if name not in functions:
        return text
    used = [name]
    for current in used:
        names = (node.id for node in ast.walk(functions[current]) if isinstance(node, ast.Name))
        used += [
            found for found in dict.fromkeys(names) if found in functions and found not in used
        ]
    return "\n\n\n".join(_text_of(functions[each], text.split("\n")) for each in used)


def _text_of(function: ast.FunctionDef, lines: list[str]) -> str:
    first = min([function.lineno, *(decorator.lineno for decorator in function.decorator_list)])
    return "\n".join(lines[first - 1 : function.end_lineno])
