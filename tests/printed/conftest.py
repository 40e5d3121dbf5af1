from functools import cache

import pytest

from tests.printed.reports import publish


@pytest.fixture(scope="session")
def outputs_of(tmp_path_factory):
    """A case's output folder. Each case runs once."""
    return cache(lambda name: publish(name, tmp_path_factory.mktemp(name)))
