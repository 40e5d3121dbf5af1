"""`regreport init`: a first config, from a look at the data."""

from regreport.starter.config import write_starter

__all__ = ["write_starter"]
