"""What people read for each status that runs store and JSON prints. This loads nothing."""

STATUS_WORDS = {
    "running": "running",
    "running_elsewhere": "running elsewhere",
    "queued": "queued",
    "awaiting_approval": "needs approval",
    "needs_human_review": "needs review",
    "stuck": "stuck",
    "budget_exhausted": "out of budget",
    "cancelled": "stopped",
    "interrupted": "interrupted",
    "error": "error",
    "verified_success": "accepted",
    "accepted_unverified": "accepted unverified",
    "no_change_required": "no change needed",
    "answered": "answered",
    "rejected": "rejected",
    "declined": "declined",
}


def status_in_words(status: str, *, undone: bool = False) -> str:
    """A teammate's newer Signoff may have a status that this one lacks."""
    return "undone" if undone else STATUS_WORDS.get(status, status.replace("_", " "))
