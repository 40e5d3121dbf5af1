"""Correct digits in the worst coefficient of each NIST set. Needs REGREPORT_REFERENCE_DATA."""

import tempfile
from pathlib import Path

from tests.analysis.test_published import DIGITS, nist_digits

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        digits = [f"{nist_digits(name, Path(folder, name)):.1f}" for name in DIGITS]
    print("\n".join(f"| {' | '.join(row)} |" for row in (DIGITS, ["---"] * len(digits), digits)))
