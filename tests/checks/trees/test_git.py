"""What must hold although GitPython starts git, and keeps some of its processes open."""

import gc
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from signoff_checks.errors import SignoffError
from signoff_checks.trees.change import FILE, Entry
from signoff_checks.trees.git import GitError, blob_reader, git
from signoff_checks.trees.store import Store
from support.killing import processes_in

needs_proc = pytest.mark.skipif(not Path("/proc/self").exists(), reason="it looks for processes in /proc")


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "store")


def stored(store, content):
    return Entry(FILE, store.put(content))


@pytest.mark.parametrize("argument", ["list", "--help"])
def test_list_and_help_do_not_load_gitpython(argument):
    script = "import atexit, sys; atexit.register(lambda: print(*sys.modules))\n"
    script += "from signoff_tui.cli.main import main; main()"
    loaded = subprocess.check_output([sys.executable, "-c", script, argument], text=True).split()
    assert "signoff_tui.cli.main" in loaded
    assert not {"git", "git.cmd", "gitdb"} & set(loaded)


def test_inherited_variables_stay_ours_and_only_the_allowed_ones_reach_git(repo, monkeypatch):
    for name in ("GIT_DIR", "GIT_NAMESPACE", "GIT_AUTHOR_NAME", "GIT_INDEX_FILE"):
        monkeypatch.setenv(name, "inherited")
    seen = git(repo.root, "-c", "alias.show-env=!env", "show-env", env={"GIT_INDEX_FILE": "given"}).decode().split("\n")
    assert [row for row in seen if row.endswith("=inherited")] == ["GIT_AUTHOR_NAME=inherited"]
    assert "GIT_INDEX_FILE=given" in seen
    assert os.environ["GIT_DIR"] == "inherited"


def test_inherited_variables_reach_no_git_that_verify_starts(repo, tmp_path):
    inherited = {"GIT_TRACE": str(tmp_path / "trace"), "GIT_OBJECT_DIRECTORY": str(tmp_path), "GIT_CONFIG": "x"}
    outcome = repo.signoff("verify", env=inherited | {"GIT_PYTHON_GIT_EXECUTABLE": "false"}, fresh=True)
    assert (outcome.err, "test_calc.py" in outcome.out, (tmp_path / "trace").exists()) == ("", True, False)


def test_all_of_gitpython_can_still_be_imported_afterwards():
    script = "import signoff_checks.trees.gitpython; from git import Repo"
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("variable", ["GIT_DIR", "UNRELATED"])
def test_a_missing_git_is_named(store, tmp_path, monkeypatch, variable):
    entry = stored(store, b"")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv(variable, "x")
    for use in (lambda: git(tmp_path, "version"), lambda: store.contents([entry]), lambda: store.size(entry)):
        with pytest.raises(SignoffError, match="git is not on PATH"):
            use()


def test_a_missing_folder_is_not_replaced_by_the_current_one(repo, monkeypatch):
    monkeypatch.chdir(repo.root)
    with pytest.raises(GitError, match="cannot change to"):
        git(repo.root / "gone", "status")


def test_bytes_and_paths_come_back_unchanged(store):
    files = {os.fsdecode(b"caf\xe9 \n$HOME"): b"\xff\0\r\n\n", "empty": b"", "large": os.urandom(2**20)}
    tree = store.edit(store.git("mktree").decode().strip(), {path: stored(store, files[path]) for path in files})
    assert store.read_many(tree, files) == files
    assert {path: store.size(entry) for path, entry in store.entries(tree).items()} == {p: len(files[p]) for p in files}


def test_threads_read_what_was_written_after_the_reader_started(store):
    def write_and_read(number):
        entry = stored(store, content := b"%d\n" % number * number * 500)
        assert blob_reader(store.folder).content(entry.blob) == content
        assert store.size(entry) == len(content)
        return entry, content

    with ThreadPoolExecutor(8) as pool:
        entries, contents = zip(*pool.map(write_and_read, range(60)), strict=True)
    assert store.contents(entries) == list(contents)


@needs_proc
def test_reading_goes_on_after_ctrl_c_has_ended_git(store):
    entry = stored(store, b"one")
    for _ in range(3):
        assert (store.contents([entry]), store.size(entry)) == ([b"one"], 3)
        for process in processes_in(store.folder):
            os.kill(process, signal.SIGINT)


def test_an_interrupted_read_leaves_nothing_for_the_next(store, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    first, second = stored(store, b"one"), stored(store, b"two")
    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr("signoff_checks.trees.gitpython.IsolatedGit.CatFileContentStream.read", interrupt)
        store.contents([first])
    assert blob_reader(store.folder).content(second.blob) == b"two"


@needs_proc
def test_stores_leave_no_process_or_descriptor_behind(tmp_path):
    gc.collect()
    before = set(Path("/proc/self/fd").iterdir())
    stores = [Store(tmp_path / str(number) / "store") for number in range(6)]
    assert all(store.contents([stored(store, b"x")]) for store in stores)
    assert 0 < len(processes_in(tmp_path)) < len(stores)
    del stores
    gc.collect()
    assert (processes_in(tmp_path), set(Path("/proc/self/fd").iterdir()) - before) == ({}, set())
