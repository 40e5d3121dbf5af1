"""Words live in templates, where users can change them."""

import ast
import os
import pickle
import re
from collections import Counter

import pytest
from jinja2 import nodes

from regreport import RegreportError, analyze
from regreport.sandbox import bytecode_cache
from regreport.wording import BUILTIN, Wording, builtin_wording, say
from tests.printed.page import as_text, parse
from tests.printed.reports import EVERY_SECTION
from tests.support import ROOT, load, run, sample

ENVIRONMENT = builtin_wording().environment
SOURCES = {name: BUILTIN.get_source(ENVIRONMENT, name)[0] for name in BUILTIN.list_templates() if name.endswith(".j2")}
_, REWORDING, ADDITIONS, OWN_SECTION = re.findall(
    r"(?s)```jinja\n(.*?)```", (ROOT / "docs/templates.md").read_text("utf-8")
)


def write_templates(folder, files):
    for name, text in files.items():
        (folder / "own" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "own" / name).write_text(text, "utf-8")
    return folder / "own"


def published(folder, files, data=None, formula="y ~ x + z + g", report=None, **settings):
    write_templates(folder, files)
    report = {"templates": "own"} | (report or {})
    run(folder, data, formula, report=report, output={"formats": ["html", "csv"]}, **settings)
    return as_text(parse(folder / "outputs/report.html"))


def test_messages_can_be_extracted_with_their_plurals():
    found = [item for source in SOURCES.values() for item in ENVIRONMENT.extract_translations(source)]
    assert "Analysis of variance." in {message for _, _, message in found}
    plurals = {message[:2] for _, function, message in found if function == "ngettext"}
    assert ("The appendix has %(n)s more finding.", "The appendix has %(n)s more findings.") in plurals


@pytest.mark.parametrize("name", SOURCES)
def test_a_template_has_no_word_that_is_unmarked_or_outside_a_block(name):
    tree = ENVIRONMENT.parse(SOURCES[name])
    assert [node.data for node in tree.find_all(nodes.TemplateData) if re.search(r"[^\W\d]", node.data)] == []
    marked = [call for call in tree.find_all(nodes.Call) if getattr(call.node, "name", "").endswith(("gettext", "_"))]
    inside = {id(call) for block in tree.find_all(nodes.Block) for call in block.find_all(nodes.Call)}
    assert [call.lineno for call in marked if id(call) not in inside] == []


def test_a_block_has_one_meaning():
    names = Counter(block for name in SOURCES for block in ENVIRONMENT.get_template(name).blocks)
    assert [name for name, times in names.items() if times > 1] == []


def test_every_message_that_python_names_exists():
    known = {block for name in SOURCES if "messages/" in name for block in ENVIRONMENT.get_template(name).blocks}
    trees = [ast.parse(path.read_text("utf-8")) for path in (ROOT / "regreport").rglob("*.py")]
    calls = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Call)]
    asked = {
        call.args[0].value
        for call in calls
        if re.fullmatch(r"say|wording\.say|.*\.note", ast.unparse(call.func)) and isinstance(call.args[0], ast.Constant)
    }
    assert {"finding_few_rows", "read_sheet"} <= asked <= known


def test_a_message_keeps_its_code_and_arguments():
    message = pickle.loads(pickle.dumps(say("finding_few_rows", rows=1200, coefficients=1)))
    assert message == "With only 1,200 rows to estimate 1 coefficient, the results are fragile."
    reworded = Wording("{% block finding_few_rows %}Only {{ rows }}.{% endblock %}").again({"a": [message]})
    assert reworded == {"a": ["Only 1200."]}


def test_rewording_changes_the_report_and_not_the_json(tmp_path):
    words = REWORDING + "{% block finding_few_rows %}<b>Thin:</b> {{ super() }}{% endblock %}"
    words += "{% block name_level %}{{ name }} is {{ level }}{% endblock %}"
    text = published(tmp_path, {"words.j2": words}, sample(30))
    assert re.search(r"It accounts for \d+% of y, give or take [\d.]+\. ", text)
    assert "The model explains" not in text
    assert "No sign of a problem" in text
    assert "<b>Thin:</b> With only 30 rows to estimate 5 coefficients" in text
    assert "· [g is b]" in text  # it is known for a level without its colon
    results = load(tmp_path / "outputs/results.json")
    assert results["findings"][-1]["message"].startswith("With only 30 rows")
    assert results["coefficients"][3]["label"] == "g: b"


def test_a_colon_in_a_label_does_not_make_a_level():
    page = analyze(sample(), "y ~ x + g", variables={"x": {"label": "Q1: age"}}, report={"sections": "model"}).to_html()
    assert "·\xa0Q1: age" in page
    assert "·\xa0[g: b]" in page


def test_added_tables_figures_and_sections_are_numbered_and_exported(tmp_path):
    files = {"words.j2": ADDITIONS + "{% block anova_table %}{% endblock %}", "sections/sign_off.j2": OWN_SECTION}
    text = published(tmp_path, files, report={"sections": ["model", "sign_off", "validation"]})
    slope = load(tmp_path / "outputs/results.json")["coefficients"][1]
    assert "Analysis of variance" not in text
    assert re.search(rf"Table 5\. The signal in each slope\.\n.*Signal to noise\n  x +\| {slope['t']:.1f}\n", text)
    assert "Figure 2. The slopes, with 95% confidence intervals." in text
    assert "## 2 Sign-off\n\nThe model rests on 200 rows.\nReview. Checked against the protocol." in text
    assert "Table 6. Prediction errors in y." in text
    assert f'"x",{slope["t"]}' in (tmp_path / "outputs/tables/signals.csv").read_text()


@pytest.mark.parametrize("name", EVERY_SECTION)
def test_every_section_takes_an_addition(name, tmp_path):
    table = '{% call table("mine", [results.fit]) %}Mine.{{ column.counts("n", "Rows") }}{% endcall %}'
    files = {"words.j2": f"{{% block {name}_section %}}{table}{{{{ super() }}}}{{% endblock %}}"}
    report = {"sections": name, "notes": "Noted."}
    if name == "changes":
        run(tmp_path, sample(50))
    assert "Table 1. Mine.\n  Rows\n  200\n" in published(tmp_path, files, report=report, compare={"A": "y ~ x"})


def in_model(body):
    return {"words.j2": "{% block model_section %}{{ super() }}" + body + "{% endblock %}"}


COLUMN = '{{ column.counts("n", "n") }}{% endcall %}'


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"words.j2": "{% block model_explain %}{% endblock %}"}, "Did you mean 'model_explains'"),
        ({"words.j2": "\n{% block model_explains %}"}, "line 2"),
        ({"sections/model.j2": "\n\n{{ results.fit.n + missing }}"}, "UndefinedError, line 3"),
        ({"base.html": "\n{{ summary.question }}"}, "UndefinedError in base.html, line 2"),
        ({"sections/model.j2": '{{ paragraph("Hello.") }}'}, "has no title"),
        (in_model("Hello."), "is in no paragraph"),
        (in_model('{{ column.words("a", "b") }}'), "cannot stand directly in section"),
        (in_model('{% call table("../up", [results.fit]) %}' + COLUMN), "a table's name"),
        (in_model('{% call table("anova", [results.fit]) %}' + COLUMN), "two tables are named 'anova'"),
        (in_model('{% call table("mine", results.terms) %}' + COLUMN), "no row of the table has 'n'"),
        (in_model("{{ plots.residuals().marks[1].x.tofile('WRITTEN') }}"), "unsafe"),
        (in_model("{{ plots.residuals().marks[1].x[0].tofile('WRITTEN') }}"), "unsafe"),
        (in_model("{{ plots.residuals.args[0].fitted }}"), "unsafe"),
        (in_model("{{ _parent.stream().dump('WRITTEN') }}"), "unsafe"),
        (in_model("{% include 'WRITTEN' %}"), "TemplateNotFound"),
        (
            {"report.html": "{{ (document.panels()|list)[0].marks[1].y.tofile('WRITTEN') }}"},
            "unsafe",
        ),
    ],
)
def test_a_faulty_template_is_a_config_error_and_writes_nothing(files, message, tmp_path):
    target = tmp_path / "written"
    folder = write_templates(
        tmp_path, {name: text.replace("WRITTEN", target.as_posix()) for name, text in files.items()}
    )
    with pytest.raises(RegreportError, match=re.escape(message)):
        analyze(sample(30), "y ~ x", report={"templates": folder, "sections": "model"}).to_html()
    assert not target.exists()


@pytest.mark.parametrize("rows", ["[]", '[{"a": none, "b": none}]', '[{"a": "one", "b": 1}, {"a": "two", "b": none}]'])
def test_a_chart_with_little_to_draw_is_drawn(rows, tmp_path):
    figure = "{% call figure() %}{{ panel(chart(" + rows + ', x="a", y="b", line=true)) }}Bare.{% endcall %}'
    assert "Figure 2. Bare." in published(tmp_path, in_model(figure), report={"sections": "model"})


def test_an_unknown_section_is_named(tmp_path):
    folder = write_templates(tmp_path, {"sections/sign_off.j2": OWN_SECTION})
    with pytest.raises(RegreportError, match="Did you mean 'sign_off'"):
        analyze(sample(30), "y ~ x", report={"templates": folder, "sections": "sign_of"})
    with pytest.raises(RegreportError, match="is not a choice here"):
        analyze(sample(30), "y ~ x", report={"sections": "sign_off"})


def test_compiled_templates_are_kept_and_damage_is_survived(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    Wording().say("page_contents")
    with monkeypatch.context() as patch:
        patch.setattr("regreport.sandbox.Sandbox.compile", None)
        assert Wording().say("page_contents") == "Contents"
    for entry in (tmp_path / "regreport").iterdir():
        entry.write_bytes(entry.read_bytes()[:30])
    assert Wording().say("page_contents") == "Contents"


def test_a_cache_that_cannot_be_made_or_trusted_is_done_without(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    assert Wording().say("page_contents") == "Contents"
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert bytecode_cache() is not None
    (tmp_path / "regreport").chmod(0o777)
    assert (bytecode_cache() is None) == (os.name == "posix")
