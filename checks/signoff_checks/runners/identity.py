"""Matches the tests of two runs, even if cases were inserted, ids are generated or a file has moved."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Mapping
from dataclasses import replace

from signoff_checks.runners.result import Case, CheckResult

_Key = Callable[[str, Case], Hashable | None]


def with_ids_from(reference: CheckResult, result: CheckResult, changed: Collection[str] = ()) -> CheckResult:
    """`result`, with each test that is also in `reference` under the id that it has there.

    A test can only have moved between two of the files in `changed`.
    """
    if not (reference.tests and result.tests):
        return result
    ids = _same_tests(reference.tests, result.tests, changed)
    taken = set(ids.values())
    ids |= {name: f"{name} (new)" for name in result.tests if name not in ids and name in taken}

    def refiled(tests: Mapping[str, Case]) -> dict[str, Case]:
        return {ids.get(n, n): case if ids.get(n, n) == n else replace(case, own_id=n) for n, case in tests.items()}

    called = {ids.get(name, name): functions for name, functions in result.called.items()}
    rehearsal = result.rehearsal and refiled(result.rehearsal)
    return replace(result, tests=refiled(result.tests), called=called, rehearsal=rehearsal)


def _same_tests(old: Mapping[str, Case], new: Mapping[str, Case], changed: Collection[str]) -> dict[str, str]:
    def in_file(name: str) -> str:
        return name.partition("::")[2]

    def place(case: Case) -> str:
        return "" if case.path in changed else case.path

    # From the strictest match to the loosest. Only the last one may match several tests, in their order.
    keys: list[_Key] = [
        lambda name, case: case.mark and (case.path, in_file(case.family), case.mark),
        lambda name, case: name,
        lambda name, case: case.mark and (place(case), in_file(case.family), case.mark),
        lambda name, case: case.path and in_file(name) and (place(case), in_file(name)),
        lambda name, case: case.path in changed and "::" in name and name.rpartition("::")[2],
        lambda name, case: case.family and (place(case), in_file(case.family)),
    ]
    pairs: dict[str, str] = {}
    lost, gained = dict(old), dict(new)
    for key in keys:
        olds, news = _grouped(lost, key), _grouped(gained, key)
        for value in olds.keys() & news.keys():
            if key is keys[-1] or len(olds[value]) == len(news[value]) == 1:
                for was, now in zip(olds[value], news[value], strict=False):
                    pairs[now] = was
                    del lost[was], gained[now]
    return pairs


def _grouped(tests: Mapping[str, Case], key: _Key) -> dict[Hashable, list[str]]:
    groups = defaultdict[Hashable, list[str]](list)
    for name, case in tests.items():
        if value := key(case.own_id or name, case):
            groups[value].append(name)
    return groups
