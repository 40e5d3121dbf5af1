"""A user's gettext catalogue: the command that writes it, and the runs that read it."""

import io
import re

import pytest
from babel.messages.pofile import read_po

from regreport import analyze, pipeline
from regreport.catalogue import read_catalogue
from regreport.config.loading import load_config
from regreport.errors import ConfigError
from regreport.runs.translating import Tally, write_catalogue
from regreport.wording import Wording
from tests.printed.page import as_text, parse
from tests.support import ROOT, cli, load, run, sample, write_config

KIND = 'msgid "Linear regression report"\nmsgstr "Bericht"\n'
MORE_ROWS = 'msgid "%(n)s more row"\nmsgid_plural "%(n)s more rows"\n'
POLISH = "nplurals=3; plural=(n==1 ? 0 : n%10>=2 && n%10<=4 && (n%100<12 || n%100>14) ? 1 : 2);"


def header(plural, language="xx"):
    return f'msgid ""\nmsgstr ""\n"Language: {language}\\n"\n"Plural-Forms: {plural}\\n"\n\n'


def wording(text):
    return Wording(catalogue=read_catalogue(text, "words.po"))


def test_a_language_has_its_own_plurals():
    own = wording(header(POLISH) + MORE_ROWS + 'msgstr[0] "one"\nmsgstr[1] "%(n)s few"\nmsgstr[2] "%(n)s many"\n')
    assert [own.say("more_rows", n=n) for n in (1, 3, 12, 1022)] == ["one", "3 few", "12 many", "1,022 few"]
    assert own.say("page_language") == "xx"


@pytest.mark.parametrize("entry", ["#, fuzzy\n" + KIND, KIND.replace("Bericht", ""), re.sub("(?m)^m", "#~ m", KIND)])
def test_a_fuzzy_blank_or_obsolete_entry_keeps_its_english(entry):
    assert wording(entry).say("page_kind") == "Linear regression report"
    assert wording(KIND).say("page_kind") == "Bericht"


def test_the_example_in_the_docs_rewords_the_report_and_not_the_json(tmp_path):
    [example] = re.findall(r"(?s)```po\n(.*?)```", (ROOT / "docs/language.md").read_text("utf-8"))
    (tmp_path / "words.po").write_text(example, "utf-8")
    run(tmp_path, report={"wording": "words.po", "sections": "model"}, output={"formats": ["html", "csv"]})
    text = as_text(parse(tmp_path / "outputs/report.html"))
    assert "Constant" in text
    assert load(tmp_path / "outputs/results.json")["coefficients"][0]["label"] == "Intercept"
    assert "Constant" not in (tmp_path / "outputs/tables/coefficients.csv").read_text("utf-8")
    assert write_catalogue(tmp_path / "words.po").filled == example.count("msgid ")


def test_a_catalogue_is_text_and_runs_nothing(tmp_path):
    text = "<script>x</script> {{ 7 * 7 }} {0.__class__} $x^$"
    (tmp_path / "words.po").write_text(KIND.replace("Bericht", text), "utf-8")
    run(tmp_path, report={"wording": "words.po", "sections": "notes"}, output={"formats": ["html"]})
    assert text in as_text(parse(tmp_path / "outputs/report.html"))


PAGE = KIND + '\nmsgid "Run %(fingerprint)s"\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PAGE + 'msgstr "%(print)s"', "line 4: There is no %(print)s here. This sentence has %(fingerprint)s."),
        (PAGE + 'msgstr "100% sure"', "line 4: '%' is not a placeholder"),
        (PAGE + 'msgstr "%(fingerprint)999999999s"', "line 4: '%(fingerprint)9999"),
        (PAGE + 'msgstr "%(fingerprint)r"', "is not a placeholder"),
        (PAGE + 'msgstr "%s"', "is not a placeholder"),
        (PAGE + 'msgstr "a\0b"', "control character"),
        (PAGE + "msgstr Lauf", "line 5: It is neither"),
        (PAGE + 'msgstr "a "b" c"', "line 5: It is neither"),
        (PAGE + 'msgstring "a"', "line 5"),
        (PAGE + 'msgstr "a"\n\n' + KIND.replace("Bericht", "Other"), "line 7: This sentence is on line 1 too"),
        (MORE_ROWS + 'msgstr[0] "one"\nmsgstr[1] ""', "line 1: Only some of its plural forms"),
        (header("nplurals=2; plural=__import__('os').getpid();") + KIND, "line 4: `Plural-Forms`"),
        (header("nplurals=2; plural=n;") + KIND, "line 4: `Plural-Forms`"),
        (header("nplurals=2; plural=1/n;") + KIND, "line 4: `Plural-Forms`"),
        (header("nplurals=999999999; plural=0;") + MORE_ROWS + 'msgstr[0] "a"', "line 4: `Plural-Forms`"),
        (header("nplurals=INTEGER; plural=EXPRESSION;") + KIND, "line 4: `Plural-Forms`"),
    ],
)
def test_a_fault_is_given_with_its_line(text, message, tmp_path):
    (tmp_path / "words.po").write_text(text, "utf-8")
    with pytest.raises(ConfigError, match=r"^words\.po, line") as caught:
        analyze(sample(30), "y ~ x", report={"wording": tmp_path / "words.po"})
    assert message in str(caught.value)


def test_a_script_that_no_font_has_is_refused_for_a_pdf(tmp_path):
    private = "".join(map(chr, range(0x10AB00, 0x10AB20)))
    (tmp_path / "words.po").write_text(KIND.replace("Bericht", private), "utf-8")
    with pytest.raises(ConfigError, match="No installed font has 32 of its characters"):
        run(tmp_path, report={"wording": "words.po"}, output={"formats": ["pdf"]})


def test_a_catalogue_is_an_input_of_the_run(tmp_path):
    (tmp_path / "words.po").write_text(KIND, "utf-8")
    report = {"wording": "words.po", "locale": "de_DE", "sections": "model"}
    config = load_config(write_config(tmp_path, report=report, output={"formats": ["html"]}))

    def ran():
        return pipeline.run(config, None, str, None, True).made is not None

    assert [ran(), ran()] == [True, False]
    assert pipeline.reproduce(config, None, str) == ([], [])
    (tmp_path / "words.po").write_text(KIND.replace("Bericht", "Gutachten"), "utf-8")
    assert "catalogue" in pipeline.reproduce(config, None, str)[0][0]
    assert ran()
    assert "Gutachten" in (tmp_path / "outputs/report.html").read_text("utf-8")


def test_the_command_writes_a_blank_catalogue_with_the_plurals_of_a_language(tmp_path):
    done = cli("wording", "--locale", "pl_PL", cwd=tmp_path)
    catalog = read_po(io.BytesIO((tmp_path / "words.po").read_bytes()))
    assert f"{len(catalog):,} entries, 0 filled in" in done.stdout + done.stderr
    assert catalog["%(n)s more row"].string == ("", "", "")
    assert catalog["Linear regression report"].auto_comments == ["page_kind"]
    assert read_catalogue((tmp_path / "words.po").read_text("utf-8"), "words.po").entries == {}


def test_an_update_loses_nothing_that_was_filled_in(tmp_path):
    changed = 'msgid "Linear regression reports"\nmsgstr "Berichte"\n\nmsgid "qqqq"\nmsgstr "Größe"\n\n'
    kept = "# mine\n" + MORE_ROWS + 'msgstr[0] "a"\nmsgstr[1] "b"\nmsgstr[2] "c"\n'
    (path := tmp_path / "words.po").write_text(header(POLISH) + changed + kept, "utf-8")
    (tmp_path / "own").mkdir()
    (tmp_path / "own/words.j2").write_text("{% block page_run %}{% trans %}Zzz{% endtrans %}{% endblock %}")
    tally = write_catalogue(path, templates=tmp_path / "own")
    assert tally == Tally(entries=tally.entries, filled=1, to_review=tally.to_review)
    assert write_catalogue(path, templates=tmp_path / "own") == tally
    text = path.read_text("utf-8")
    assert all(part in text for part in ("# mine", 'msgstr "Berichte"', '#~ msgstr "Größe"', 'msgid "Zzz"'))
    assert [wording(text).say("more_rows", n=n) for n in (1, 2, 5)] == ["a", "b", "c"]
    assert wording(text).say("page_kind") == "Linear regression report"


def test_a_file_that_is_no_catalogue_is_left_alone(tmp_path):
    for name in ("pipeline.yaml", "words.po"):
        (tmp_path / name).write_text("title: mine\n")
        with pytest.raises(ConfigError):
            write_catalogue(tmp_path / name)
        assert (tmp_path / name).read_text() == "title: mine\n"
