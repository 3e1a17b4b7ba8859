"""Where a run starts from, for someone who meets it later: its branch, its commit and its CI job."""

import os

from signoff_agent.journal.events import Provenance
from signoff_checks.trees.checkout import Checkout

_BRANCH_VARIABLES = ("GITHUB_HEAD_REF", "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME", "CI_COMMIT_BRANCH")


def branch_of(checkout: Checkout) -> str:
    """GitLab checks out a commit and no branch, and so does GitHub for a pull request."""
    if (branch := checkout.branch()) != "detached":
        return branch
    return next(filter(None, map(os.environ.get, _BRANCH_VARIABLES)), branch)


def provenance_of(checkout: Checkout, commit: str) -> Provenance:
    subject, author = checkout.subject_and_author(commit) if commit else ("", "")
    return Provenance(subject, author, job_url())


def job_url() -> str:
    """Empty outside CI."""
    env = os.environ
    if job := env.get("GITHUB_RUN_ID"):
        return f"{env.get('GITHUB_SERVER_URL')}/{env.get('GITHUB_REPOSITORY')}/actions/runs/{job}"
    return env.get("CI_JOB_URL", "")
