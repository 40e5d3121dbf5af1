from functools import cache

import pytest

from tests.printed.published import Published, figures_drawn
from tests.printed.reports import publish


@pytest.fixture(scope="session")
def report_of(tmp_path_factory):
    """A case of `reports.py`, by name. Each runs once."""

    @cache
    def published(name):
        with figures_drawn() as figures:
            folder = publish(name, tmp_path_factory.mktemp(name))
        return Published(folder, figures)

    return published
