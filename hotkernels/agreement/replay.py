"""Saves the input that a user's function failed on, and reads it back. Nothing is pickled."""

import hashlib
import json
import re
import shlex
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from hotkernels.agreement import nested
from hotkernels.kernel import Arguments
from hotkernels.results import Check
from hotkernels.runner import CallFailed


@dataclass(frozen=True)
class Saved:
    kernel: str
    case: str
    probes: str
    dtype: str
    arguments: Arguments


def save(folder: Path, file: Path, kernel: str, check: Check, arguments: Arguments) -> str:
    """Returns the command that replays it. The name follows the content, so none is overwritten."""
    arrays: dict[str, Any] = {}

    def set_aside(leaf: Any) -> Any:
        if not isinstance(leaf, np.ndarray):
            return leaf.item() if isinstance(leaf, np.generic) else leaf
        name = f"array_{len(arrays)}"
        arrays[name] = leaf
        return {"array": name}

    layout = nested.transform(set_aside, arguments)
    facts = {"kernel": kernel, "case": check.case, "probes": check.probes, "dtype": check.dtype}
    about = json.dumps(facts | {"arguments": layout}, default=repr)
    digest = hashlib.sha256(about.encode() + b"".join(a.tobytes() for a in arrays.values()))
    path = folder / f"{re.sub(r'[^A-Za-z0-9]+', '_', kernel)}-{digest.hexdigest()[:8]}.npz"
    folder.mkdir(parents=True, exist_ok=True)
    np.savez(path, about=about, **arrays)
    return shlex.join(["hotkernels", "check", str(file), "--replay", str(path)])


def load(path: Path) -> Saved:
    try:
        with np.load(path, allow_pickle=False) as archive:
            about = json.loads(str(archive["about"]))
            arguments = nested.transform(
                lambda leaf: archive[leaf["array"]] if isinstance(leaf, dict) else leaf,
                tuple(about.pop("arguments")),
            )
        return Saved(**about, arguments=arguments)
    except (OSError, EOFError, ValueError, KeyError, TypeError, zipfile.BadZipFile) as error:
        raise CallFailed(f"{path} is not an input saved by hotkernels check ({error})") from error
