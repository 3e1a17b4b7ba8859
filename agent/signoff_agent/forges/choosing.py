"""Which forge a clone is of. Its origin names the project, and only the user says where a token may go."""

import os
import re
from urllib.parse import urlsplit

from signoff_agent.config.file import FORGE_TOKENS, ForgeSettings, config_file, load_config
from signoff_agent.forges.forge import LOOPBACK, Forge
from signoff_agent.forges.github import GitHub
from signoff_agent.forges.gitlab import GitLab
from signoff_checks.errors import UsageError
from signoff_checks.trees.checkout import Checkout
from signoff_checks.trees.remote import origin_url

_KINDS: dict[str, type[Forge]] = {"github": GitHub, "gitlab": GitLab}
_PUBLIC = {"github.com": ForgeSettings("github"), "gitlab.com": ForgeSettings("gitlab")}
_REMOTE = re.compile(
    r"(?:\w+://(?:[^/]*@)?(?P<host>[\w.-]+)(?::\d+)?/|(?:[^/:]*@)?(?P<ssh_host>[\w.-]+):/?)"
    r"(?P<project>[\w.~+-]+(?:/[\w.~+-]+)+)/*"
)


def forge_of(checkout: Checkout) -> Forge:
    """Nothing is sent yet. No message quotes the URL of origin, which may hold a password."""
    if not (url := origin_url(checkout)):
        raise UsageError("This clone has no remote called origin. Add it with `git remote add origin URL`.")
    if not (remote := _REMOTE.fullmatch(url)) or ".." in remote["project"].split("/"):
        raise UsageError("The URL of origin names no project on GitHub or GitLab. Use --branch, and push it yourself.")
    host = (remote["host"] or remote["ssh_host"]).lower()
    known = _PUBLIC | {name.lower(): settings for name, settings in load_config().forges.items()}
    if not (settings := known.get(host)):
        raise UsageError(
            f'No token is sent to {host} until {config_file()} has [forges."{host}"] with kind = "github" or "gitlab".'
        )
    kind, project = _KINDS[settings.kind], remote["project"].removesuffix(".git")
    return kind(_vetted(settings.api_url or kind.usual_api_url(host)), project, _token(settings, host))


def _vetted(api_url: str) -> str:
    try:
        address = urlsplit(api_url)
        is_private = address.scheme == "https" or (address.scheme == "http" and address.hostname in LOOPBACK)
    except ValueError:
        is_private = False
    if not is_private or "@" in api_url:
        raise UsageError(f"{config_file()}: a forge's api_url must start with https://, and hold no password.")
    return api_url.rstrip("/")


def _token(settings: ForgeSettings, host: str) -> str:
    names = [settings.token_env] if settings.token_env else FORGE_TOKENS[settings.kind]
    for name in names:
        if token := os.environ.get(name, "").strip():
            if not (token.isascii() and token.isprintable()):
                raise UsageError(f"{name} has a line break or a character that is not ASCII. Paste it again.")
            return token
    raise UsageError(f"There is no token for {host}. Set {' or '.join(names)}.")
