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


def status_in_words(status: str, *, needs: str | None = None, undone: bool = False) -> str:
    """`needs` is the kind of the open request."""
    if undone:
        return "undone"
    if status == "awaiting_approval" and needs == "step":
        return "paused"
    return STATUS_WORDS.get(status, status.replace("_", " "))  # a teammate's newer Signoff may have others
