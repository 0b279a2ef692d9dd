"""Send every curl_cffi request to the stand-in that YAHOO_STAND_IN names.

Python runs this at start-up when its folder is on PYTHONPATH, so it covers child processes. It imports
nothing heavy: the redirection is made when curl_cffi itself is imported.
"""

import os
import sys
from importlib.machinery import PathFinder

VARIABLE = "YAHOO_STAND_IN"
SESSIONS = "curl_cffi.requests.session"


def redirected(request):
    """Wrap `Session.request`, through which all of yfinance's traffic goes."""

    def request_locally(session, method, url, *args, **kwargs):
        host, _, path = url.split("://", 1)[1].partition("/")
        if host == "fc.yahoo.com":
            session.cookies.set("A3", "stand-in", domain=".yahoo.com")
            for cookie in session.cookies.jar:
                cookie.expires = 2**32
        # An empty proxy overrides any in the environment.
        kwargs |= {"proxies": {"all": ""}, "allow_redirects": False}
        return request(session, method, f"http://127.0.0.1:{os.environ[VARIABLE]}/{path}", *args, **kwargs)

    return request_locally


class RedirectOnImport:
    @staticmethod
    def find_spec(name, path=None, target=None):
        if name != SESSIONS:
            return None
        spec = PathFinder.find_spec(name, path)
        execute = spec.loader.exec_module

        def execute_and_redirect(module):
            execute(module)
            module.Session.request = redirected(module.Session.request)

        spec.loader.exec_module = execute_and_redirect
        return spec


if __name__ == "sitecustomize" and VARIABLE in os.environ:
    # yfinance's other HTTP backend would not be redirected.
    os.environ.pop("YF_DISABLE_CURL_CFFI", None)
    sys.meta_path.insert(0, RedirectOnImport)
