import subprocess

from signoff_checks.locks import is_locked, lock, try_lock, try_lock_folder


def test_an_exclusive_lock_keeps_others_out_until_it_is_closed(tmp_path):
    path = tmp_path / "lock"
    assert (is_locked(path), path.exists()) == (False, False)
    with lock(path):
        assert (try_lock(path), is_locked(path)) == (None, True)
    with try_lock(path):
        assert is_locked(path)
    assert not is_locked(path, shared=True)


def test_shared_locks_keep_out_only_an_exclusive_one(tmp_path):
    path = tmp_path / "lock"
    with lock(path, shared=True), lock(path, shared=True):
        assert (try_lock(path), is_locked(path), is_locked(path, shared=True)) == (None, False, True)


def test_a_child_keeps_the_lock_that_it_was_handed(tmp_path):
    with lock(tmp_path / "lock") as file:
        child = subprocess.Popen(["cat"], stdin=subprocess.PIPE, pass_fds=[file.fileno()])
    with child:
        assert is_locked(tmp_path / "lock")
    assert not is_locked(tmp_path / "lock")


def test_a_folder_is_locked_without_a_file(tmp_path):
    with try_lock_folder(tmp_path) as first, try_lock_folder(tmp_path) as second:
        assert (first, second, list(tmp_path.iterdir())) == (True, False, [])
    with try_lock_folder(tmp_path) as later:
        assert later
