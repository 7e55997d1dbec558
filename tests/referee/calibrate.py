"""How often the referee is right: `python tests/referee/calibrate.py TRIAL [FOLDER]`.

`pairs` and `mutants` need the FOLDER with `pairs.py` and NPBench's functions. `twins` times
identical code against itself.
"""

import ast
import copy
import json
import random
import signal
import sys
import time
import warnings
from collections import Counter
from pathlib import Path

import numba
import numpy as np

import hotkernels

WRONG = ("mlp", "softmax")
MUTANTS_EACH = 20
SWAPS = {ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Div, ast.Div: ast.Mult}
BOUNDS = {ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt}


def pairs(outside, folder):
    for name, reference, rewrite, args in outside.pairs():
        began = time.perf_counter()
        verdict = hotkernels.check(reference, rewrite, args=args)
        right = verdict.ok == (name not in WRONG)
        print(name, "judged rightly" if right else verdict, f"{time.perf_counter() - began:.0f} s")


def mutate(node):
    """In place. Returns whether this kind of node has a mutation."""
    match node:
        case ast.BinOp(op=op) | ast.AugAssign(op=op) if type(op) in SWAPS:
            node.op = SWAPS[type(op)]()
        case ast.Compare(ops=[op]) if type(op) in BOUNDS:
            node.ops = [BOUNDS[type(op)]()]
        case ast.Subscript(slice=ast.Tuple(elts=[a, b, *_])) if ast.dump(a) != ast.dump(b):
            node.slice.elts[:2] = b, a
        case ast.Constant(value=value) if type(value) in (int, float):
            node.value = value + 1 if type(value) is int else value * 1.001 + 1e-3 * (not value)
        case ast.Call(func=ast.Name(id="range"), args=[*_, bound]) if len(node.args) < 3:
            node.args[-1] = ast.BinOp(bound, ast.Sub(), ast.Constant(1))
        case _:
            return False
    return True


def mutants_of(file):
    source = ast.parse(file.read_text())
    places = [i for i, node in enumerate(ast.walk(source)) if mutate(copy.deepcopy(node))]
    for place in random.Random(0).sample(places, min(len(places), MUTANTS_EACH)):
        tree = copy.deepcopy(source)
        mutate(list(ast.walk(tree))[place])
        yield ast.fix_missing_locations(tree)


def outcome(function, args):
    args = copy.deepcopy(args)
    signal.alarm(3)
    try:
        result = function(*args)
    except Exception:
        return None
    finally:
        signal.alarm(0)
    return [p for p in (*(result if type(result) is tuple else [result]), *args) if p is not None]


def close(ours, theirs, **tolerances):
    return theirs is not None and all(
        np.shape(a) == np.shape(b) and np.allclose(a, b, equal_nan=True, **tolerances)
        for a, b in zip(ours, theirs, strict=True)
    )


def redrawn(args, seed):
    """Without the referee's help: a mutant changes behaviour if it differs on one of these."""
    rng = np.random.default_rng(seed)

    def draw(value):
        if isinstance(value, np.ndarray) and value.dtype.kind == "f":
            return (value * rng.uniform(0.5, 1.5, value.shape)).astype(value.dtype)
        if isinstance(value, np.ndarray):
            return rng.choice(value.ravel(), value.shape)
        return value * rng.uniform(0.8, 1.2) if isinstance(value, float) else value

    return tuple(map(draw, args))


def mutants(outside, folder):
    signal.signal(signal.SIGALRM, lambda *_: 1 / 0)
    warnings.simplefilter("ignore")
    counts = Counter()
    for name, reference, _, args in outside.pairs():
        file = folder / "npbench" / name / "reference.py"
        function = json.loads(file.with_name("call.json").read_text())["function"]
        calls = [args, *(redrawn(args, seed) for seed in range(3))]
        answers = [(call, answer) for call in calls if (answer := outcome(reference, call))]
        rtol = 1e-4 if any(np.asarray(a).dtype == "float32" for a in args) else 1e-9
        for tree in mutants_of(file):
            mutant = outside.function_in(file, function, tree)
            changes = any(
                not close(answer, outcome(mutant, call), rtol=rtol, atol=1e-12)
                for call, answer in answers
            )
            (verdict,) = hotkernels.check(reference, mutant, args=args, deadline=2).rewrites
            caught = not verdict.ok
            if changes or caught:  # then the verdict itself shows a call on which it differs
                counts["change behaviour"] += 1
                counts["caught"] += caught
                counts["only noted"] += not caught and "Differs" in str(verdict.notes)
                counts["caught on calls of its own alone"] += not changes
                counts["caught by allclose"] += not close(answers[0][1], outcome(mutant, args))
            if changes and not caught:
                plain = ast.unparse(ast.parse(file.read_text())).splitlines()
                print("missed in", name, set(ast.unparse(tree).splitlines()) - set(plain))
            counts["mutants"] += 1
        print(name, dict(counts), flush=True)


def twins(*_):
    def vectorized():
        return lambda x: np.exp(-x * x).sum()

    def interpreted():
        return lambda x: sum(value * value for value in x[:2000].tolist())

    def compiled():
        return numba.njit(lambda x: np.sqrt(x * x + 1).sum())

    verdicts, sizes = Counter(), [10, 100, 1000, 10_000, 100_000]
    for make in [vectorized, interpreted, compiled, lambda: np.sort] * 15:
        twin = make()
        result = hotkernels.benchmark(
            make(), twin, inputs=lambda rng, n: (rng.normal(size=n),), sizes=sizes
        )
        verdicts.update(result.speedup(twin, size).verdict for size in sizes)
    print(dict(verdicts))


if __name__ == "__main__":
    trial, *folders = sys.argv[1:]
    sys.path += folders
    outside = __import__("pairs") if folders else None
    globals()[trial](outside, Path(*folders))
