"""A home's temporary server and its database, through real flows."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from flows.prefect.database import database_file, has_automations, is_damaged
from tests.commands import User
from tests.flows.prefect.servers import python, write_profile
from warehouse.home import Home

# Each script is a command in small: it enters the server, and only then imports Prefect.
PREAMBLE = """
import os, sqlite3, sys
from flows.prefect.database import database_file
from flows.prefect.server import prefect_server
from warehouse.home import Home

home = Home.find()
with prefect_server(home) as server:
    from prefect import flow
    from prefect.blocks.system import Secret
    from flows.prefect.blocks import load_block

    def run(work):
        return server.run(flow(name="nightly")(work))

    server.wait()
"""


def command(user, *lines):
    return python(user, PREAMBLE + "".join(f"    {line}\n" for line in lines))


def execute(path, sql):
    with closing(sqlite3.connect(path)) as con, con:
        return con.execute(sql).fetchall()


@pytest.fixture
def user(tmp_path, prefect_api, prefect_env):
    """With a copy of the shared server's database, which is quicker than making one."""
    user = User(tmp_path, HOME=str(tmp_path))
    user.database = database_file(Home(user.home))
    user.database.parent.mkdir(parents=True)
    prefect_api.post("/flows/", json={"name": "nightly"}).raise_for_status()
    execute(Path(prefect_env["PREFECT_HOME"]) / "prefect.db", f"VACUUM INTO '{user.database}'")
    execute(user.database, "DELETE FROM flow_run")
    return user


def overwrite_table(path, table):
    [(page, size)] = execute(
        path, f"SELECT rootpage, page_size FROM sqlite_master, pragma_page_size WHERE name = '{table}'"
    )
    with path.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)


def test_damage_of_each_kind_is_found_and_a_missing_file_is_none(user, tmp_path):
    copy = tmp_path / "copy.db"
    assert not is_damaged(copy, thorough=True)
    assert not is_damaged(user.database, thorough=True)
    for damage in [
        lambda: copy.write_bytes(b"not a database" * 100),
        lambda: copy.write_bytes(user.database.read_bytes()[:50_000]),
        lambda: overwrite_table(copy, "log"),
        lambda: execute(copy, "DROP TABLE task_run"),
        lambda: execute(copy, "UPDATE flow SET tags = '[oops'"),
    ]:
        shutil.copy(user.database, copy)
        damage()
        assert is_damaged(copy, thorough=True)


def test_saved_automations_are_found_so_that_a_temporary_server_runs_them(user, tmp_path):
    assert not has_automations(tmp_path / "missing.db")
    assert not has_automations(user.database)
    execute(
        user.database,
        "INSERT INTO automation (name, description, trigger, actions) VALUES ('a', '', '{}', '[]')",
    )
    assert has_automations(user.database)


def test_a_database_damaged_before_or_during_a_run_is_set_aside_and_keeps_its_blocks(user):
    overwrite_table(user.database, "log")
    done = command(
        user,
        "Secret(value='kept').save('mine', overwrite=True)",
        "def work():",
        "    if len(list(home.rescued.glob('*.db'))) == 1:",
        "        sqlite3.connect(database_file(home), 60, isolation_level=None).execute('DROP TABLE flow_run_state')",
        "    return load_block('secret/mine').get()",
        "print(run(work))",
    )
    assert done.stdout == "kept\n"
    assert done.stderr.count("Prefect's database was damaged") == 2
    assert len(list((user.home / "rescued").glob("prefect_*.db"))) == 2
    assert execute(user.database, "SELECT state_type FROM flow_run") == [("COMPLETED",)]


def test_old_runs_are_pruned_dead_ones_crashed_and_the_users_own_blocks_found(user, tmp_path):
    theirs = tmp_path / ".prefect" / "prefect.db"
    write_profile(theirs.parent, PREFECT_API_KEY="their-key")
    user.env["http_proxy"] = "http://proxy.invalid"
    command(
        user,
        "Secret(value='theirs').save('desk', overwrite=True)",
        "run(lambda: None)",
        "run(lambda: None)",
        "import httpx",
        "assert httpx.post(server.process.url + '/flow_runs/filter').status_code == 401",
    )
    execute(user.database, f"VACUUM INTO '{theirs}'")
    stored = theirs.read_bytes()
    for change in [
        "DELETE FROM block_document",
        "DELETE FROM configuration WHERE key = 'ENCRYPTION_KEY'",
        "UPDATE flow_run SET end_time = '2020-01-01 00:00:00.000000' WHERE id = (SELECT min(id) FROM flow_run)",
        "UPDATE flow_run SET state_type = 'RUNNING' WHERE id = (SELECT max(id) FROM flow_run)",
    ]:
        execute(user.database, change)
    for claim in user.home.glob("pipeline/flow_run_*"):
        claim.unlink()

    done = command(
        user,
        "Secret(value='ours').save('mine')",
        "print(*run(lambda: [load_block(f'secret/{name}').get() for name in ('mine', 'desk')]))",
    )
    assert done.stdout == "ours theirs\n"
    assert execute(user.database, "SELECT state_type FROM flow_run ORDER BY 1") == [
        ("COMPLETED",),
        ("CRASHED",),
    ]
    assert theirs.read_bytes() == stored

    without_a_server = "from flows.prefect.blocks import load_block; print(load_block('secret/mine').get())"
    assert python(user, without_a_server).stdout == "ours\n"
    assert theirs.read_bytes() == stored
