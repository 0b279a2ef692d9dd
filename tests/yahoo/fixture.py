"""The `yahoo` fixture."""

import os
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from tests.yahoo.server import StandIn
from tests.yahoo.site import sitecustomize


@contextmanager
def redirected_yahoo():
    """An empty stand-in that takes yfinance's requests, from this process and from those it starts."""
    with closing(StandIn()) as stand_in, pytest.MonkeyPatch.context() as patch:
        patch.delenv("YF_DISABLE_CURL_CFFI", raising=False)
        patch.setenv(sitecustomize.VARIABLE, str(stand_in.port))
        patch.setenv("PYTHONPATH", str(Path(sitecustomize.__file__).parent), prepend=os.pathsep)

        from curl_cffi.requests import Session
        from yfinance import _http, cache, data

        assert _http.HAS_CURL_CFFI, "yfinance's other HTTP backend would not be redirected"
        patch.setattr(Session, "request", sitecustomize.redirected(Session.request))
        # Start as a new process would: yfinance keeps its session and open caches in globals.
        patch.setattr(data.SingletonMeta, "_instances", {})
        patch.setattr(cache._TzCacheManager, "_tz_cache", None)
        patch.setattr(cache._CookieCacheManager, "_Cookie_cache", None)
        yield stand_in


@pytest.fixture
def yahoo():
    with redirected_yahoo() as stand_in:
        yield stand_in
