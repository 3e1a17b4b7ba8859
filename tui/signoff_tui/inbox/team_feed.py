"""Keeps the inbox's picture of the team's runs live, from a thread."""

import threading
from collections.abc import Callable

from signoff_agent.storage.index import Listing
from signoff_agent.storage.link import unsettled_runs


class TeamFeed:
    def __init__(self, changed: Callable[[], object]) -> None:
        """`changed` is called from the thread."""
        self.listings: list[Listing] = []
        self.trouble = ""
        self._changed, self._stop, self._is_due = changed, threading.Event(), threading.Event()
        for work in (self._listen, self._catch_up):
            threading.Thread(target=work, daemon=True).start()

    def close(self) -> None:
        self._stop.set()
        self._is_due.set()

    def over(self, local: list[Listing]) -> list[Listing]:
        """The team's word on a run counts, unless this machine is at work on it or has got further."""
        merged = {listing["run"]: listing for listing in local}
        for shared in self.listings:
            own = merged.get(shared["run"])
            if own and (own["status"] == "running" or own["finished"] or own["updated_at"] > shared["updated_at"]):
                merged[shared["run"]] = own | {"holder": shared["holder"]}
            else:
                merged[shared["run"]] = shared | ({"repository": own["repository"]} if own else {})
        return list(merged.values())

    def _listen(self) -> None:
        from signoff_agent.team.listing import follow  # the first paint must not wait for it

        follow(self._take, self._stop)

    def _take(self, news: list[Listing] | str) -> None:
        before = self.listings, self.trouble
        self.listings, self.trouble = (self.listings, news) if isinstance(news, str) else (news, "")
        if before != (self.listings, self.trouble):
            self._changed()
            self._is_due.set()

    def _catch_up(self) -> None:
        while self._is_due.wait() and not self._stop.is_set():
            self._is_due.clear()
            if not self.trouble and unsettled_runs():
                from signoff_agent.sharing.fetching import catch_up_with_all

                catch_up_with_all()
