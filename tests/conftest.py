import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def reference_data():
    """The folder of other people's data, which the project does not ship."""
    folder = os.environ.get("HOTKERNELS_DATA")
    if not folder:
        pytest.skip("set HOTKERNELS_DATA to the folder with mnist/ and clusters.npz")
    return Path(folder)
