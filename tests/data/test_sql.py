import os

import pytest
import sqlalchemy

import regreport
from regreport import RegreportError, analyze
from regreport.data.readers import sql
from tests.support import sample

VARIABLE = "REGREPORT_DATABASE_URL"


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.external)])
def database(request, tmp_path, monkeypatch):
    url = (
        f"sqlite:///{tmp_path / 'data.db'}" if request.param == "sqlite" else os.environ.get("REGREPORT_TEST_POSTGRES")
    )
    if not url:
        pytest.fail("REGREPORT_TEST_POSTGRES is not set; see docs/testing.md", pytrace=False)
    monkeypatch.setenv(VARIABLE, url)
    engine, table = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool), f"rows_{os.getpid()}"
    sample().to_sql(table, engine, if_exists="replace")

    def query(text, **params):
        data = {"sql": {"query": text.format(table), "params": params}}
        return regreport.run(
            {"data": data, "model": {"formula": "y ~ x + g"}, "output": {"dir": tmp_path / "out", "formats": []}}
        )

    return query


def test_a_query_with_bound_parameters(database, tmp_path):
    found = database(
        "SELECT y, CAST(x AS NUMERIC) AS x, g FROM {} WHERE z > :least AND g <> :no", least=2, no="a' OR 1=1 --"
    )
    assert found.fit.r_squared == pytest.approx(analyze(sample().query("z > 2"), "y ~ x + g").fit.r_squared)
    assert not any(b"open-sesame" in path.read_bytes() for path in (tmp_path / "out").iterdir())


@pytest.mark.parametrize(
    "text",
    [
        "DELETE FROM {}",
        "SELECT 1; DELETE FROM {}",
        "WITH gone AS (DELETE FROM {} RETURNING *) SELECT * FROM gone",
        "WITH one AS (SELECT 1) DELETE FROM {} RETURNING *",
        "/* */ DROP TABLE {}",
    ],
)
def test_a_query_cannot_write(database, text):
    with pytest.raises(RegreportError):
        database(text)
    assert database("SELECT * FROM {}").rows.read == 200


@pytest.mark.parametrize(
    "text",
    [
        "/* note */ PRAGMA table_info({})",
        "-- note\nPRAGMA query_only = OFF",
        "-- select\r\n/* select */ ( EXPLAIN SELECT 1",
        "/* /* */ select */ SHOW ALL",
        "/* never closed SELECT 1",
        "selection",
    ],
)
def test_a_comment_hides_no_other_statement(database, text):
    with pytest.raises(RegreportError, match="not a SELECT"):
        database(text)


@pytest.mark.parametrize("opening", ["-- nightly; do not edit\n", "/* a\nb */\t-- c\r\n", "/* a /* b */ c */"])
def test_a_query_may_open_with_comments(database, opening):
    assert database(opening + "SELECT * FROM {} /* all */").rows.read == 200


def test_the_usual_spellings_of_a_url(database, monkeypatch):
    scheme, _, rest = os.environ[VARIABLE].partition("://")
    sqlite = [f"sqlite://{rest}?mode=ro", *(f"sqlite:///file:{rest[1:]}?mode=ro{end}" for end in ("", "&uri=true"))]
    for url in sqlite if scheme == "sqlite" else [f"{name}://{rest}" for name in ("postgres", "postgresql")]:
        monkeypatch.setenv(VARIABLE, url)
        assert database("SELECT * FROM {}").rows.read == 200


def test_postgresql_gets_the_installed_driver_whatever_the_default(monkeypatch):
    monkeypatch.setenv(VARIABLE, "postgresql:///name")
    assert sql._url(VARIABLE).drivername == "postgresql+psycopg"


@pytest.mark.parametrize("option", ["timeout=soon", "timeout=1&timeout=2", "plugin=absent"])
def test_a_bad_url_option_is_an_error(database, option, monkeypatch):
    monkeypatch.setenv(VARIABLE, f"{os.environ[VARIABLE]}?{option}")
    with pytest.raises(RegreportError, match=f"{VARIABLE}: Cannot connect.*options"):
        database("SELECT * FROM {}")


def test_a_missing_sqlite_file_is_not_created(database, tmp_path, monkeypatch):
    monkeypatch.setenv(VARIABLE, f"sqlite:///file:{tmp_path}/absent.db?mode=rwc&uri=true")
    with pytest.raises(RegreportError, match="does not exist"):
        database("SELECT 1")
    assert not (tmp_path / "absent.db").exists()


def test_no_password_reaches_an_error(database, monkeypatch):
    url = sqlalchemy.make_url(os.environ[VARIABLE])
    wrong = url.set(password="wrong-hush").render_as_string(False) if url.host else "nonsense:wrong-hush"
    monkeypatch.setenv(VARIABLE, wrong)
    with pytest.raises(RegreportError) as caught:
        database("SELECT * FROM {}")
    assert "hush" not in str(caught.value)


def test_only_our_variables_can_be_named():
    with pytest.raises(RegreportError, match="REGREPORT_"):
        regreport.run({"data": {"sql": {"query": "SELECT 1", "url_env": "HOME"}}, "model": {"formula": "y ~ x"}})
