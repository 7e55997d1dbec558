import os
from pathlib import Path

import pytest
import threadpoolctl


@pytest.fixture(scope="session", autouse=True)
def _beside_other_test_processes():
    """BLAS's threads would fight over the cores, and pytest-benchmark refuse to run in a child."""
    if os.environ.pop("PYTEST_XDIST_WORKER", None):
        import scipy.linalg  # noqa: F401  (loads both copies of BLAS)

        threadpoolctl.threadpool_limits(1)


@pytest.fixture(scope="session")
def reference_data():
    """The folder of other people's data, which the project does not ship."""
    folder = os.environ.get("HOTKERNELS_DATA")
    if not folder:
        pytest.skip("set HOTKERNELS_DATA to the folder with mnist/ and clusters.npz")
    return Path(folder)
