"""Whether numba has compiled the models on this machine yet."""

from pathlib import Path


def is_compiled() -> bool:
    """Judged by the HMM core's cache, which takes the longest to fill."""
    from models.hmm import forward_backward as core

    installed = Path(core.__file__).stat().st_mtime
    caches = Path(core._forward.stats.cache_path).glob("forward_backward.*.nbi")
    return any(cache.stat().st_mtime >= installed for cache in caches)
