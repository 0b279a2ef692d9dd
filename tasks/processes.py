"""Keeping child processes from outliving their parent."""

import os
import threading
import time

import psutil


def die_with(parent: int) -> None:
    """End this process soon after `parent` ends, even if that is killed outright."""

    def watch() -> None:
        try:
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        finally:
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
