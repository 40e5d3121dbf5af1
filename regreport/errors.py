"""Errors that the user can fix. Anything else that escapes is a bug of ours."""


class RegreportError(Exception):
    """Says where the trouble is, what it is and what to do about it.

    `public` says the same without any row, level or value. Files that withhold rows carry nothing else of it.
    """

    exit_status = 2

    def __init__(self, place: str, cause: str, remedy: str, *, public: str = "") -> None:
        super().__init__(place, cause, remedy)
        self.place, self.cause, self.remedy, self.public = place, cause, remedy, public

    def __str__(self) -> str:
        return f"{self.place}: {self.cause} {self.remedy}"


class ConfigError(RegreportError):
    """A setting is wrong."""


class DataError(RegreportError):
    """The data cannot be read as the config asks."""


class ModelError(RegreportError):
    """The model cannot be fitted to these rows."""


class OutputError(RegreportError):
    """The report cannot be made or stored."""


class BusyError(RegreportError):
    """Another run holds the output folder."""

    exit_status = 4
