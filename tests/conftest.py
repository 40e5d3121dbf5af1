import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def _failed_if_skipped(report):
    """A skipped test looks like a passing one. One that needs something from outside is marked `external` instead."""
    if report.skipped:
        report.outcome = "failed"
        report.longrepr = f"No test may skip: {report.longrepr}"
        vars(report).pop("wasxfail", None)  # or pytest would leave it out of the exit status
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return _failed_if_skipped((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return _failed_if_skipped((yield))
