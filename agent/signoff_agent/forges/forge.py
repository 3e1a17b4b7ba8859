"""One project on a forge, and what every forge's REST API has in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import ClassVar, TypeVar
from urllib.parse import urlsplit

import msgspec

from signoff_checks.errors import SignoffError
from signoff_checks.execution.process import Mask

T = TypeVar("T")
LOOPBACK = ("localhost", "127.0.0.1", "::1")
_SECONDS, _LONGEST_COMPLAINT = 30, 250
_REMEDIES = {
    301: "The project has moved, so correct the URL of origin.",
    401: "Check the token.",
    403: "Check what the token may do.",
    404: "Check the URL of origin, and that the token may see the project.",
}


class ForgeError(SignoffError):
    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class NewPullRequest:
    branch: str
    base: str
    title: str
    text: str
    is_draft: bool


@dataclass(frozen=True)
class PullRequest:
    url: str
    commit: str
    """The tip of its branch."""
    text: str
    is_draft: bool


@dataclass(frozen=True)
class Forge(ABC):
    name: ClassVar[str]
    api_url: str
    project: str
    """Its path, such as `team/shop`."""
    token: str = field(repr=False)

    @staticmethod
    @abstractmethod
    def usual_api_url(host: str) -> str: ...

    @abstractmethod
    def look_up_branch(self, branch: str) -> None:
        """Fails with status 404 if there is no such branch."""

    @abstractmethod
    def pull_requests(self, branch: str) -> list[PullRequest]:
        """Those from this branch, whether they are open, closed or merged."""

    @abstractmethod
    def open(self, new: NewPullRequest) -> PullRequest: ...

    def _call(
        self, path: str, reply: type[T], *, query: Mapping[str, str] | None = None, send: object | None = None
    ) -> T:
        """A POST if there is something to send. No redirect is followed, so the token goes to one address only."""
        import httpx2  # the brief asks whether there is a forge, and has no time for this

        try:
            response = httpx2.request(
                "GET" if send is None else "POST",
                f"{self.api_url}/{path}",
                params=query,
                json=send,
                headers={"Authorization": f"Bearer {self.token}", "Accept": "application/json"},
                timeout=_SECONDS,
                trust_env=urlsplit(self.api_url).hostname not in LOOPBACK,  # no proxy could reach those
            )
        except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError) as error:
            raise ForgeError(f"{self.name} did not answer at {self.api_url} ({self._safe(str(error))}).") from None
        if not response.is_success:
            status, said = response.status_code, self._safe(_complaint(response.content) or response.reason_phrase)
            raise ForgeError(f"{self.name} answered {status}: {said}. {_REMEDIES.get(status, '')}".strip(), status)
        try:
            return msgspec.json.decode(response.content, type=reply)
        except msgspec.DecodeError:
            raise ForgeError(f"What {self.api_url} answered is not from {self.name}'s API. Check api_url.") from None

    def _safe(self, words: str) -> str:
        return Mask([self.token]).text(words)[:_LONGEST_COMPLAINT].rstrip(".")


def _complaint(body: bytes) -> str:
    try:
        return ": ".join(_messages(msgspec.json.decode(body)))
    except msgspec.DecodeError:  # a gateway's page
        return ""


def _messages(said: object) -> Iterator[str]:
    """The forges nest their messages in lists and objects, differently for each kind of fault."""
    if isinstance(said, dict):
        said = [value for key, value in said.items() if key not in ("documentation_url", "status", "resource")]
    if isinstance(said, list):
        yield from (message for item in said for message in _messages(item))
    elif isinstance(said, str) and said != "custom":
        yield said
