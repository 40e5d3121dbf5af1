import pytest

from regreport.config.loading import load_config
from regreport.errors import ConfigError

BASE = "data:\n  path: d.csv\nmodel:\n  response: y\n  predictors: [x]\n"


@pytest.fixture
def load(tmp_path):
    def from_text(text, *overrides, encoding="utf-8"):
        (tmp_path / "c.yaml").write_text(text, encoding)
        return load_config(tmp_path / "c.yaml", overrides)

    return from_text


def test_yaml_does_not_retype_values(load):
    config = load(BASE + "title: 1:30\nvariables:\n  no: {levels: {010: no, 1: yes}, per: 1e-3}\nsplit: null\n")
    assert (config.title, config.split) == ("1:30", None)
    assert (config.variables["no"].levels, config.variables["no"].per) == ({"010": "no", "1": "yes"}, 0.001)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings_and_letter_case(load, encoding):
    config = load(BASE + "Title: Größe\nSPLIT: {Method: Random, train: 80%}\n", encoding=encoding)
    assert (config.title, config.split_method, config.split.train) == ("Größe", "random", 0.8)


def test_overrides(load):
    config = load(BASE, "split.train=0.5", "model.predictors=[a, b]", "output.formats=[]")
    assert (config.split.train, config.model.predictors, config.output.formats) == (0.5, ["a", "b"], [])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("  confidense: 0.9\n", "line 6, model.confidense: .* Did you mean 'confidence'"),
        ("  response: z\n", "line 6: The key 'response' is given twice"),
        ("split:\n  train: 7\n", "line 7, split.train"),
        ("split: {method: randon}\n", "Did you mean 'random'"),
        ("title: &a x\nby: [*a]\n", "Aliases"),
        ("title: [\n", "not valid YAML"),
        ("  standard_errors: hac\n", "needs a column in `order`"),
        ("gates: [r_squared]\n", "line 6, gates.0: A gate compares"),
        ("scheduler: here\n", "no key 'scheduler'"),
        ("#" * 1_000_001, "limit of 1 MB"),
    ],
    ids=lambda text: text[:20],
)
def test_errors_give_place_cause_and_remedy(load, text, message):
    with pytest.raises(ConfigError, match=message):
        load(BASE + text)


def test_a_python_tag_runs_nothing(load, tmp_path):
    with pytest.raises(ConfigError):
        load(BASE + f"title: !!python/object/apply:os.mkdir [{tmp_path / 'made'}]\n")
    assert not (tmp_path / "made").exists()


def test_a_remedy_can_be_pasted_as_it_stands(tmp_path):
    text = "data: {path: d.csv}\nmodel: {formula: y ~ Sepal.Length}\n"
    text += 'data.decimal: ","\nvariables.Sepal.Length.missing: [-9]\n'
    (tmp_path / "p.yaml").write_text(text)
    config = load_config(tmp_path / "p.yaml", ["variables.Sepal.Length.real=[99]", "variables.g.levels.1=one"])
    own = config.variables["Sepal.Length"]
    assert (config.data.decimal, own.missing, own.real, config.variables["g"].levels) == (
        ",",
        ["-9"],
        ["99"],
        {"1": "one"},
    )
