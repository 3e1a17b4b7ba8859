"""A commit on a new branch comes out as `git commit` on that branch would make it, however git is set up."""

import os
import shutil
import subprocess

import pytest

from signoff_checks.errors import UsageError
from signoff_checks.trees.branch import NewBranch, NotCommitted, Rewritten, check_new_branch, commit_on_branch
from signoff_checks.trees.capture import capture
from signoff_checks.trees.change import FILE, Change, Entry
from signoff_checks.trees.checkout import Checkout
from signoff_checks.trees.store import Store
from support.gits import needs_configured_hooks, needs_reftable
from support.repo import BUGGY, FIXED, Repo

BRANCH = "fix/T-7"
thorough = pytest.mark.thorough


def commit(repo, message="Add\n"):
    """Commits the fix, and holds that nothing which the checkout had has changed, its git folder included."""
    checkout, store = Checkout(repo.root), Store.of(repo.root)
    base = capture(checkout, store).tree
    change = Change(base, store.edit(base, {"calc.py": Entry(FILE, store.put(FIXED.encode()))}))
    before = {path: content for path, content in repo.everything().items() if not {"reftable", "fix"} & {*path.parts}}
    head = repo.git("rev-parse", "--symbolic-full-name", "HEAD")
    try:
        return commit_on_branch(
            checkout, store, change, NewBranch(BRANCH, checkout.commit("HEAD"), "signoff 1"), message
        )
    finally:
        assert before.items() <= repo.everything().items()
        assert repo.git("rev-parse", "--symbolic-full-name", "HEAD") == head


def shown(repo, form):
    return repo.git("log", "-1", f"--format={form}", BRANCH).strip()


def has_branch(repo):
    return bool(repo.git("branch", "--list", BRANCH))


@pytest.mark.parametrize(
    "option",
    [
        "--object-format=sha1",
        pytest.param("--object-format=sha256", marks=thorough),
        pytest.param("--separate-git-dir=../elsewhere", marks=thorough),
        pytest.param("--ref-format=reftable", marks=needs_reftable),
    ],
)
def test_hooks_see_the_branch_and_its_parent_in_any_kind_of_repository(repo, option):
    shutil.rmtree(repo.root / ".git")
    repo.git("init", "-q", "-b", "main", option)
    asks = "git symbolic-ref --short HEAD; git rev-parse --abbrev-ref HEAD; git branch --show-current; git rev-parse @"
    repo.commit().script(repo.git("rev-parse", "--git-path", "hooks/commit-msg").strip(), f'({asks}) >>"$1"')
    assert commit(repo) == shown(repo, "%H")
    assert shown(repo, "%B").split() == ["Add", BRANCH, BRANCH, BRANCH, repo.git("rev-parse", "main").strip()]
    assert (repo.git("show", f"{BRANCH}:calc.py"), repo.git("fsck", "--no-dangling")) == (FIXED, "")


@thorough
@pytest.mark.parametrize("kind", ["linked", "submodule", "detached"])
def test_other_kinds_of_checkout(repo, tmp_path, kind):
    if kind == "linked":
        repo.git("worktree", "add", "-q", tmp_path / "linked")
        repo.git("config", "extensions.worktreeConfig", "true")
        (repo := Repo(tmp_path / "linked")).git("config", "--worktree", "user.name", "Only Here")
    elif kind == "submodule":
        (outer := Repo(tmp_path / "outer")).git("-c", "protocol.file.allow=always", "submodule", "add", repo.root, "in")
        repo = Repo(outer.root / "in")
    else:
        repo.git("switch", "-q", "--detach")
    repo.git("config", "user.email", "me@example.invalid")
    repo.git("config", "user.name", "Me")
    commit(repo)
    assert (shown(repo, "%an"), repo.git("show", f"{BRANCH}:calc.py")) == (
        "Only Here" if kind == "linked" else "Me",
        FIXED,
    )


@thorough
def test_settings_that_depend_on_the_folder_or_the_branch_apply(repo, tmp_path, monkeypatch):
    (tmp_path / "work").write_text("[user]\nname = At Work\nemail = work@example.invalid\n")
    (tmp_path / "fixes").write_text("[committer]\nname = Fixer\n")
    (tmp_path / "main").write_text("[author]\nname = On Main\n")
    conditions = {f"gitdir:{repo.root}/.git": "work", "onbranch:fix/": "fixes", "onbranch:main": "main"}
    rules = "".join(f'[includeIf "{condition}"]\npath = {file}\n' for condition, file in conditions.items())
    (tmp_path / "global").write_text(f"[user]\nname = At Home\nemail = home@example.invalid\n{rules}")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "global"))
    monkeypatch.setenv("GIT_AUTHOR_DATE", "@1000000000 +0000")
    commit(repo)
    assert shown(repo, "%an, %ae, %cn, %at") == "At Work, work@example.invalid, Fixer, 1000000000"


@thorough
@pytest.mark.parametrize("folder", [".git", "$(git rev-parse --git-dir)", "$(git rev-parse --git-common-dir)"])
def test_a_filter_finds_its_key_and_keeps_what_it_stores(repo, folder):
    repo.write({".git/vault/key": "key\n"})
    keeping = f'mkdir -p "{folder}/kept" && tee "{folder}/kept/$$" "{folder}/vault/$$" | tr a-z A-Z'
    repo.git("config", "filter.vault.clean", f'cat "{folder}/vault/key" && {keeping}')
    repo.git("config", "filter.vault.smudge", "tail -n +2 | tr A-Z a-z")
    repo.git("config", "filter.vault.required", "true")
    repo.write({".gitattributes": "calc.py filter=vault\n"}).git("add", "--renormalize", ".")
    shutil.rmtree(repo.commit().root / ".git/kept")
    commit(repo)
    assert repo.git("show", f"{BRANCH}:calc.py") == f"key\n{FIXED.upper()}"
    assert all(FIXED in map(repo.read, (repo.root / ".git" / name).iterdir()) for name in ("kept", "vault"))


@thorough
def test_both_commits_are_signed_and_a_missing_key_leaves_no_branch(repo, tmp_path):
    for key, value in {"gpg.format": "ssh", "commit.gpgSign": "true", "user.signingKey": tmp_path / "key"}.items():
        repo.git("config", key, value)
    with pytest.raises(NotCommitted, match="key"):
        commit(repo)
    assert not has_branch(repo)
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "key"], check=True)
    (tmp_path / "signers").write_text(f"* {(tmp_path / 'key.pub').read_text()}")
    repo.git("config", "gpg.ssh.allowedSignersFile", tmp_path / "signers")
    commit(repo.write({"notes.txt": "uncommitted\n"}))
    assert repo.git("log", "--format=%G?", f"main..{BRANCH}") == "G\nG\n"


@thorough
@pytest.mark.parametrize("place", ["folder", pytest.param("configuration", marks=needs_configured_hooks)])
def test_hooks_run_once_and_only_for_the_patchs_commit(repo, tmp_path, place):
    events = ["pre-commit", "prepare-commit-msg", "commit-msg", "post-commit", "post-checkout"]
    for event in (*events, "post-index-change", "reference-transaction"):
        command = f"echo {event} $GIT_REFLOG_ACTION >>'{tmp_path}/ran' #"
        if place == "folder":
            repo.script(f".git/hooks/{event}", command)
        else:
            repo.git("config", f"hook.a={event}.event", event)
            repo.git("config", f"hook.a={event}.command", command)
    os.utime(repo.write({"notes.txt": "uncommitted\n"}).root / "calc.py", (1, 1))
    assert (repo.verify().code, (tmp_path / "ran").exists()) == (1, False)
    commit(repo)
    ran = [row.partition(" ") for row in (tmp_path / "ran").read_text().splitlines()]
    assert [event for event, _, _ in ran if event in events] == events[:4]
    assert {action for _, _, action in ran} == {"signoff 1"}


@thorough
def test_hooks_get_the_users_variables_and_ignored_files_but_not_the_patchs_hooks(repo, tmp_path, monkeypatch):
    repo.commit({".gitignore": "local.txt\n"}).write({"local.txt": "local\n"})
    repo.script("hooks/commit-msg", 'echo "$GIT_SSH_COMMAND $(cat local.txt) $0" >"$1"')
    monkeypatch.setenv("GIT_CONFIG_PARAMETERS", "'core.hooksPath=hooks'")
    monkeypatch.setenv("GIT_SSH_COMMAND", "mine")
    commit(repo)
    assert shown(repo, "%s") == f"mine local {repo.root}/hooks/commit-msg"


@thorough
def test_filters_and_hooks_find_ignored_programs_and_neither_commit_nor_change_them(repo):
    repo.commit({".gitignore": "node_modules/\ntools/\n", ".gitattributes": "calc.py filter=tidy\n"})
    repo.script("node_modules/.bin/tidy", "cat").script("tools/build", "echo new >tools/built")
    repo.script("env/bin/lint", "test ! -e tools/.env").write({"env/pyvenv.cfg": "", "tools/.env": "KEY=1\n"})
    repo.write({"tools/built": "old\n"}).git("config", "filter.tidy.clean", "node_modules/.bin/tidy")
    repo.git("config", "filter.tidy.smudge", "cat")
    repo.git("config", "filter.tidy.required", "true")
    repo.script(".git/hooks/pre-commit", "tools/build && env/bin/lint && git add --all")
    assert commit(repo) == shown(repo, "%H")
    assert repo.git("log", "--format=", "--name-only", f"main..{BRANCH}") == "calc.py\n"


@thorough
def test_what_a_hook_stages_never_reaches_the_branch_or_the_post_commit_hook(repo, tmp_path):
    repo.script(".git/hooks/pre-commit", "echo 1 >stamp; git add stamp")
    repo.script(".git/hooks/post-commit", f"touch '{tmp_path}/pushed'")
    made = commit(repo)
    assert isinstance(made, Rewritten)
    assert Store.of(repo.root).read(made.tree, "stamp") == b"1\n"
    assert (has_branch(repo), (tmp_path / "pushed").exists()) == (False, False)


@thorough
@pytest.mark.parametrize(("cleanup", "kept"), [("default", "Add\n\n#7 is fixed"), ("strip", "Add")])
def test_the_message_is_cleaned_as_with_no_editor(repo, cleanup, kept):
    repo.git("config", "commit.cleanup", cleanup)
    repo.git("config", "commit.verbose", "true")
    commit(repo, "Add  \n\n\n#7 is fixed\n")
    assert shown(repo, "%B") == kept


@thorough
def test_what_is_not_checked_out_is_not_deleted(repo):
    repo.commit({"far/away.txt": "kept\n", "mine.ini": "shared\n"})
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{repo.git('rev-parse', 'HEAD').strip()},library")
    repo.git("commit", "-qm", "A submodule")
    repo.git("sparse-checkout", "set", "--no-cone", "/*", "!/far/")
    repo.write({"mine.ini": "private\n"}).git("update-index", "--assume-unchanged", "mine.ini")
    assert not (repo.root / "far").exists()
    commit(repo)
    assert repo.git("log", "--format=", "--name-only", f"main..{BRANCH}") == "calc.py\n"


@thorough
def test_a_second_try_keeps_its_own_commit_and_never_touches_anyone_elses(repo, tmp_path):
    repo.script(".git/hooks/post-commit", f"echo ran >>'{tmp_path}/ran'")
    assert (commit(repo) == commit(repo), (tmp_path / "ran").read_text()) == (True, "ran\n")
    repo.git("branch", "--force", BRANCH, "main")
    with pytest.raises(NotCommitted, match="has been taken"):
        commit(repo)
    assert repo.git("show", f"{BRANCH}:calc.py") == BUGGY


@pytest.mark.parametrize("name", ["main/fix", "topic"])
def test_a_name_that_is_another_branchs_folder_is_refused_at_once(repo, name):
    repo.git("branch", "topic/one")
    with pytest.raises(UsageError, match="beside"):
        check_new_branch(Checkout(repo.root), name)
