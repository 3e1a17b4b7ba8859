"""Merge requests on GitLab."""

from urllib.parse import quote

from msgspec import Struct

from signoff_agent.forges.forge import Forge, NewPullRequest, PullRequest


class _Merge(Struct):
    web_url: str
    sha: str | None = None
    description: str | None = None
    draft: bool = False

    @property
    def pull_request(self) -> PullRequest:
        return PullRequest(self.web_url, self.sha or "", self.description or "", self.draft)


class GitLab(Forge):
    name = "GitLab"

    @staticmethod
    def usual_api_url(host: str) -> str:
        return f"https://{host}/api/v4"

    def look_up_branch(self, branch: str) -> None:
        self._call(f"{self._path}/repository/branches/{quote(branch, safe='')}", dict)

    def pull_requests(self, branch: str) -> list[PullRequest]:
        query = {"source_branch": branch, "state": "all", "per_page": "100"}
        return [merge.pull_request for merge in self._call(f"{self._path}/merge_requests", list[_Merge], query=query)]

    def open(self, new: NewPullRequest) -> PullRequest:
        title = "Draft: " * new.is_draft + new.title  # the API has no other way to say so
        fields = {"source_branch": new.branch, "target_branch": new.base, "title": title, "description": new.text}
        return self._call(f"{self._path}/merge_requests", _Merge, send=fields).pull_request

    @property
    def _path(self) -> str:
        return f"projects/{quote(self.project, safe='')}"
