"""What runs in the process of a home's own Prefect server. `process.py` starts it."""

from __future__ import annotations

import asyncio
import os
import socket
import sys
import traceback
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from filelock import FileLock

from flows.prefect.database import copy_blocks, database_file, has_automations, is_damage, is_damaged
from tasks.processes import collect_garbage_seldom, die_with
from warehouse.home import Home

if TYPE_CHECKING:
    from starlette.types import ASGIApp, Message, Receive, Scope, Send

# The exit code that asks for a new database.
DAMAGED = 65


def main(parent: str, descriptor: str, kind: str, rescued: str) -> None:
    die_with(int(parent))
    collect_garbage_seldom()
    database = database_file(Home.find())
    if is_damaged(database):
        _give_up()
    if kind == "temporary" and not has_automations(database):
        # The service is slow to start, and takes five seconds to stop if it is caught at work.
        os.environ.setdefault("PREFECT_SERVER_SERVICES_TRIGGERS_ENABLED", "false")
    asyncio.run(_serve(socket.socket(fileno=int(descriptor)), kind == "temporary", database, rescued))


async def _serve(listener: socket.socket, temporary: bool, database: Path, rescued: str) -> None:
    import uvicorn
    from prefect.server.api.server import create_app
    from starlette.middleware.trustedhost import TrustedHostMiddleware

    app = _watched(create_app(ephemeral=temporary), database)
    # Any other name is a web page that has pointed its own domain at this machine.
    app = TrustedHostMiddleware(app, ["127.0.0.1", "localhost", "[::1]"], www_redirect=False)
    with FileLock(database.with_suffix(".lock")):  # a second server would take half a migration for damage
        await _prepare(database, rescued)
    config = uvicorn.Config(app, log_level="warning", lifespan="on", timeout_graceful_shutdown=1)
    await uvicorn.Server(config).serve([listener])


async def _prepare(database: Path, rescued: str) -> None:
    """Migrate and prune. Prefect prunes runs by itself only in a server that stays up."""
    from prefect.server.database import provide_database_interface
    from prefect.server.services.db_vacuum import vacuum_old_flow_runs, vacuum_stale_artifact_collections

    db = provide_database_interface()
    try:
        await db.create_db()
        await vacuum_old_flow_runs(db=db)
        await vacuum_stale_artifact_collections(db=db)
    except Exception as error:
        if is_damage(error):
            traceback.print_exc()
            _give_up()
        raise
    if rescued:
        try:
            copy_blocks(Path(rescued), database)
        except Exception as error:  # whose text could hold a block's contents
            print(f"No blocks could be read from {rescued} ({type(error).__name__})", flush=True)


def _watched(app: ASGIApp, database: Path) -> ASGIApp:
    """Examine the database before answering with an error. Left unanswered, a client asks the next server."""

    async def watched(scope: Scope, receive: Receive, send: Send) -> None:
        async def examine(message: Message) -> None:
            failed = message.get("status", 0) >= 500 or message["type"] == "lifespan.startup.failed"
            if failed and is_damaged(database, thorough=True):
                _give_up()
            await send(message)

        await app(scope, receive, examine)

    return watched


def _give_up() -> NoReturn:
    print("The database is damaged.", flush=True)
    os._exit(DAMAGED)


if __name__ == "__main__":
    main(*sys.argv[1:])
