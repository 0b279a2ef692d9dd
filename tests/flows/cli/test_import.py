"""What `regimes import` says, and its dry run."""

from tests.commands import User

TEXT = "Prices\nDatum;Schluss;Umsatz\n12.01.2021;10,5;1\n13.01.2021;-;1\n14.01.2021;11,5;1\nSumme;22;3\n"


def test_a_dry_run_says_what_the_import_says_and_stores_nothing(tmp_path):
    user = User(tmp_path)
    for name in ("a.csv", "b.csv"):
        (tmp_path / name).write_text(TEXT)
    dry = user.inline("import", "a.csv", "b.csv", "--dry-run").stdout
    assert not user.home.exists()
    assert dry.splitlines()[:8] == [
        "a.csv, b.csv:",
        "  date from 'Datum', close from 'Schluss'",
        "  the values begin at line 3",
        "  ignored 'Umsatz'",
        "  dates have the day first",
        "  skipped, as a note or a total: line 6",
        "  skipped, without a close: line 4",
        "  numbers have a decimal comma",
    ]
    assert "2 symbols, 4 bars new or changed" in dry
    assert user.inline("import", "a.csv", "b.csv").stdout.startswith(dry.partition("Dry run")[0])

    (tmp_path / "a.csv").write_text("2021-01-14,11.5\n2021-01-15,12\n")
    again = ("import", "a.csv", "--columns", "date,close", "--dry-run")
    assert "1 bar new or changed" in user.inline(*again).stdout
    assert "1 bar new or changed" in user.inline(*again[:-1]).stdout
