"""The way to a model's server: through which proxy, and with whose headers."""

import os
import ssl
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import httpx2

from signoff_agent.config.providers import api_of, hosted_by, is_on_this_machine
from signoff_agent.journal.profile import Profile
from signoff_agent.models.protocol import ModelError

_NEEDED_HEADERS = ("host", "content-", "accept", "connection", "user-agent", "anthropic-version", "x-stainless-")


@dataclass(frozen=True)
class Proxy:
    url: str
    setting: str

    def __str__(self) -> str:
        return f"the proxy {self.url.rpartition('@')[2]} ({self.setting})"  # without its password


def proxy_for(profile: Profile) -> Proxy | None:
    """No proxy could reach this machine's own addresses."""
    address = urlsplit(profile.base_url)
    if is_on_this_machine(profile) or proxy_bypass(address.netloc):
        return None
    own, common = "ANTHROPIC_PROXY" if api_of(profile) == "messages" else "OPENAI_PROXY", getproxies()
    given = {own: os.environ.get(own, ""), **{f"{s.upper()}_PROXY": common.get(s, "") for s in (address.scheme, "all")}}
    return next((Proxy(url.strip(), setting) for setting, url in given.items() if url.strip()), None)


def through(profile: Profile) -> str:
    return f" through {proxy}" if (proxy := proxy_for(profile)) else ""


def http_client(profile: Profile, maker: str, credentials: Mapping[str, str]) -> httpx2.Client:
    """For the library of the provider `maker`, which adds that provider's environment variables to any request."""
    host = hosted_by(profile)
    is_makers = host.name == maker if host else maker == "openai" and not profile.name
    if is_makers and not profile.name:
        credentials = {}  # the key comes from those same variables

    def sign(request: httpx2.Request) -> httpx2.Request:
        for name in list(request.headers):
            if not (is_makers or name.startswith(_NEEDED_HEADERS)):
                del request.headers[name]
        request.headers.update(credentials)
        return request

    return _client(proxy_for(profile), sign)


def _client(proxy: Proxy | None, sign: Callable[[httpx2.Request], httpx2.Request]) -> httpx2.Client:
    try:
        transport = httpx2.HTTPTransport(
            verify=_certificates(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR")),
            proxy=_with_scheme(proxy.url) if proxy else None,
        )
    except (ValueError, httpx2.InvalidURL):
        raise ModelError(f"Cannot use {proxy}. Give an http://, https:// or socks5:// address, or unset it.") from None
    except OSError as error:
        raise ModelError(f"Cannot load the certificates ({error}). Correct SSL_CERT_FILE or SSL_CERT_DIR.") from None
    return httpx2.Client(transport=transport, auth=sign, follow_redirects=True)


@cache
def _certificates(*settings: str | None) -> ssl.SSLContext:
    """Loading them takes a while, so it is done once for these settings, which the library reads by itself."""
    return httpx2.create_ssl_context()


def _with_scheme(url: str) -> str:
    """Desktops write socks:// for version 5."""
    return url.replace("socks://", "socks5://") if "://" in url else f"http://{url}"
