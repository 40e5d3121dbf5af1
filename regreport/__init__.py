"""One YAML file and one command turn a data file into a linear regression report."""

from typing import TYPE_CHECKING, Any

from regreport.errors import RegreportError

if TYPE_CHECKING:
    from regreport.api import Analysis, GroupedAnalysis, analyze, predict, run

__version__ = "0.1.0"
__all__ = ["Analysis", "GroupedAnalysis", "RegreportError", "analyze", "predict", "run"]


def __getattr__(name: str) -> Any:
    # Lazy, so that `--help` and config errors do not wait for numpy.
    if name not in __all__:
        raise AttributeError(name)
    from regreport import api

    return getattr(api, name)
