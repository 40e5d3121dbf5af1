"""What a formula function may learn from."""

from typing import TYPE_CHECKING, Any, Protocol

from regreport.functions.knots import Knots

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Array = NDArray[Any]
else:
    Array = Any


class Training(Protocol):
    """A function's argument on the training rows."""

    @property
    def call(self) -> str:
        """The call as written, for messages."""

    @property
    def fewest_rows(self) -> int:
        """The fewest rows that may stand behind a learned value."""

    @property
    def knots(self) -> Knots:
        """Those that the call gives."""

    def shown(self, value: float) -> str:
        """A value of the argument, for messages."""

    def values(self) -> Array:
        """All of them, or a seeded sample of a million."""

    def mean_and_sd(self) -> list[float]: ...
