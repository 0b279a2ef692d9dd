"""The `regimes` command. Each command imports what it needs when it runs, so that light ones start fast."""

import logging
import os
import sys

from tasks.processes import collect_garbage_seldom
from warehouse.errors import InputError, describe

DONE, FAILED, WRONG_INPUT, SOME_FAILED = 0, 1, 2, 3


def main() -> None:
    collect_garbage_seldom()
    from flows.cli.app import app, options
    from flows.cli.encoding import tolerate_any_text

    tolerate_any_text()
    try:
        code = app(prog_name="regimes", standalone_mode=False)
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = DONE
    except Exception as error:
        if options.verbose:
            logging.getLogger("regimes").exception("Details:")
        usage = getattr(error, "format_message", None)
        print(f"Error: {' '.join(usage().split()) if usage else describe(error)}", file=sys.stderr)
        code = WRONG_INPUT if usage or isinstance(error, InputError) else FAILED
    sys.exit(code)
