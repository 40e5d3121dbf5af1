"""Follows a page of the docs as a reader would. `python -m tests.guides [NAME...]` renews the guides' pictures."""

import re
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from pypdf import PdfReader

from tests.support import ROOT, cli

GUIDES = ROOT / "docs" / "guides"
# A fenced block with the last line of prose before it, the place of a picture, or a line that opens with an `init`.
_STEP = re.compile(
    r"(?m)(?:^(?!`regreport init)(?P<before>[^`\n].*|`[^`].*)\n\n)?"
    r"^```(?P<language>\w+)\n(?P<text>(?s:.*?))^```|^(?P<picture><img )"
    r"|^`(?P<init>regreport init [^`]*)`"
)
_VARYING = re.compile(r"\b\d+(\.\d+)? ?s\b|regreport \d[\w.]*")  # timings and versions


@dataclass
class Followed:
    pictured: bytes = b""
    """The PDF as it stood at the picture's place."""
    said: list[str] = field(default_factory=list)
    """The text of each report that was published."""
    mismatches: list[str] = field(default_factory=list)


def _spaced(text):
    return " ".join(text.split())


def _shows(shown, actual):
    """Whether the lines are the same, where a line of three dots stands for any number of them."""

    def lines(text):
        return [_spaced(_VARYING.sub("", line)) for line in text.splitlines() if line.strip()]

    pattern = "".join(r"(?:.*\n)*" if line == "..." else re.escape(line) + r"\n" for line in lines(shown))
    return re.fullmatch(pattern, "".join(f"{line}\n" for line in lines(actual))) is not None


def _command(line, folder):
    """What it prints. A comment such as `# exits 3` gives the status to expect."""
    program, *arguments = shlex.split(line, comments=True)
    assert program == "regreport", line
    done = cli(*arguments, cwd=folder)
    expected = re.search(r"# exits (\d)", line)
    assert done.returncode == (int(expected[1]) if expected else 0), f"{line}\n{done.stdout}{done.stderr}"
    return done.stderr + done.stdout


def follow(page, folder):
    followed, printed, report = Followed(), "", folder / "outputs" / "report.pdf"
    for step in _STEP.finditer(page.read_text("utf-8")):
        language, text = step["language"], step["text"]
        named = re.findall(rf"`([\w./-]+\.{language})`", step["before"] or "")
        if step["picture"]:
            followed.pictured = report.read_bytes()
        elif step["init"]:
            _command(f"{step['init']} --output first.yaml", folder)
        elif language == "python":
            subprocess.run([sys.executable, "-c", text], cwd=folder, check=True)
        elif language == "yaml":
            (folder / (named[-1] if named else "pipeline.yaml")).write_text(text, "utf-8")
        elif language == "sh":
            for line in text.splitlines():
                printed = _command(line, folder)
            if report.exists():
                followed.said.append(" ".join(sheet.extract_text() for sheet in PdfReader(report).pages))
        elif language == "text" and not _shows(text, printed):
            followed.mismatches.append(f"{page.name} shows\n{text}but the command printed\n{printed}")
        elif language == "csv" and not _shows(f"{text}...", content := (folder / named[-1]).read_text("utf-8-sig")):
            followed.mismatches.append(f"{page.name} shows\n{text}but {named[-1]} begins\n{content[: 2 * len(text)]}")
    return followed


def quotes(page):
    """The passages in bold under “How to read it”."""
    sections = re.findall(r"(?ms)^## How to read it.*?(?=^## |\Z)", page.read_text("utf-8"))
    return [_spaced(quote) for section in sections for quote in re.findall(r"(?s)\*\*(.+?)\*\*", section)]


def misquoted(page, followed):
    """Spaces are ignored, since a PDF breaks lines where it must."""
    reports = ["".join(text.split()) for text in followed.said]
    return [quote for quote in quotes(page) if not any(quote.replace(" ", "") in text for text in reports)]


def _renew_picture(page):
    with tempfile.TemporaryDirectory() as folder:
        followed = follow(page, Path(folder))
    command = ["pdftoppm", "-png", "-r", "90", "-singlefile", "-", page.with_suffix("")]
    subprocess.run(command, input=followed.pictured, check=True)
    for fault in (*followed.mismatches, *(f"{page.name} misquotes: {q}" for q in misquoted(page, followed))):
        print(fault)


if __name__ == "__main__":
    for guide in [GUIDES / f"{name}.md" for name in sys.argv[1:]] or sorted(GUIDES.glob("*.md")):
        _renew_picture(guide)
