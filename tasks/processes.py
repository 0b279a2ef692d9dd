"""What each of our processes does as it starts."""

import atexit
import gc
import os
import threading
import time


def collect_garbage_seldom() -> None:
    """At Python's usual pace, searching the libraries' own objects for garbage takes a quarter of a start."""
    gc.set_threshold(200_000, 20)
    atexit.register(gc.freeze)


def die_with(parent: int) -> None:
    """End this process soon after `parent` ends, even if that is killed outright."""
    import psutil

    def watch() -> None:
        try:
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        finally:
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
