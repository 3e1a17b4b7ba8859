"""Pull requests on GitHub and GitHub Enterprise Server."""

from urllib.parse import quote

from msgspec import Struct

from signoff_agent.forges.forge import Forge, NewPullRequest, PullRequest


class _Head(Struct):
    sha: str


class _Pull(Struct):
    html_url: str
    head: _Head
    body: str | None = None
    draft: bool = False

    @property
    def pull_request(self) -> PullRequest:
        return PullRequest(self.html_url, self.head.sha, self.body or "", self.draft)


class GitHub(Forge):
    name = "GitHub"

    @staticmethod
    def usual_api_url(host: str) -> str:
        return "https://api.github.com" if host == "github.com" else f"https://{host}/api/v3"

    def look_up_branch(self, branch: str) -> None:
        self._call(f"{self._path}/branches/{quote(branch, safe='')}", dict)

    def pull_requests(self, branch: str) -> list[PullRequest]:
        owner = self.project.partition("/")[0]  # without it, GitHub ignores the filter
        query = {"head": f"{owner}:{branch}", "state": "all", "per_page": "100"}
        return [pull.pull_request for pull in self._call(f"{self._path}/pulls", list[_Pull], query=query)]

    def open(self, new: NewPullRequest) -> PullRequest:
        fields = {"head": new.branch, "base": new.base, "title": new.title, "body": new.text, "draft": new.is_draft}
        return self._call(f"{self._path}/pulls", _Pull, send=fields).pull_request

    @property
    def _path(self) -> str:
        return f"repos/{quote(self.project)}"
