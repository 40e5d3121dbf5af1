"""Each guide runs as written, on data from a package, and quotes its report truly."""

import pytest

from tests.guides import GUIDES, follow, misquoted, quotes
from tests.support import PENGUINS


@pytest.mark.parametrize("page", sorted(GUIDES.glob("*.md")), ids=lambda page: page.stem)
def test_a_guide(page, tmp_path):
    followed = follow(page, tmp_path)
    assert followed.mismatches == []
    assert misquoted(page, followed) == []
    assert quotes(page)
    assert followed.pictured
    assert page.with_suffix(".png").exists()


def test_a_stale_page_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        f"```yaml\ndata: {{path: '{PENGUINS}'}}\nmodel: {{formula: body_mass_g ~ sex}}\ntitle: Heavy birds\n```\n\n"
        "```sh\nregreport run -q\nregreport verify\n```\n\n```text\n...\nThe published run reproduces.\n```\n\n"
        "```text\nThe published run does not reproduce.\n```\n\n"
        "So `outputs/tables/coefficients.csv` begins:\n\n```csv\nno,such,head\n```\n\n"
        "## How to read it\n\n**Heavy\nbirds**, and **Light birds**.\n"
    )
    followed = follow(page, tmp_path)
    assert [fault.splitlines()[1] for fault in followed.mismatches] == [
        "The published run does not reproduce.",
        "no,such,head",
    ]
    assert misquoted(page, followed) == ["Light birds"]
