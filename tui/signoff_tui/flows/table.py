"""The flow that carries out each action. Importing this loads every flow, and pydantic with them."""

from functools import partial

from signoff_tui.actions.table import Action, Deciding, Pairing
from signoff_tui.flows import candidates, decide, deliver, drop, edit, publish, steer, take_over
from signoff_tui.flows.context import Flow

FLOWS: dict[Action, Flow] = {
    Deciding.APPROVE: decide.approve,
    Deciding.STEP: decide.approve,
    Deciding.RETRY: decide.resume,
    Deciding.MORE_ATTEMPTS: decide.more_attempts,
    Deciding.OTHER_MODEL: decide.other_model,
    Deciding.GRANT: decide.grant,
    Deciding.UNVERIFIED: deliver.unverified,
    Deciding.TO_BRANCH: deliver.to_branch,
    Deciding.PULL_REQUEST: publish.pull_request,
    Deciding.LEAVE_TO_CI: deliver.leave_to_ci,
    Deciding.TO_FILE: deliver.to_file,
    Deciding.EDIT: edit.edit,
    Deciding.OWN_FIX: deliver.fixed_by_hand,
    Deciding.SEND_BACK: decide.send_back,
    Deciding.REJECT: decide.reject,
    Deciding.ALWAYS: decide.always,
    Deciding.WAIVE: steer.waive,
    Deciding.NO_TARGETS: steer.no_targets,
    Deciding.DROP_HUNK: drop.switch_dropped,
    Deciding.DROP_FILE: partial(drop.switch_dropped, whole_file=True),
    Deciding.DROP_NEEDLESS: drop.drop_needless,
    Deciding.CLOSE_GAPS: decide.close_gaps,
    Deciding.PICK: candidates.pick,
    Deciding.SETTLE: candidates.settle_disagreement,
    Deciding.COMMENT: steer.comment,
    Deciding.FOLLOW_UP: steer.follow_up,
    Deciding.UNDO: deliver.undo,
    Pairing.INTERRUPT: steer.interrupt,
    Pairing.ASK_WRITES: steer.switch_asking,
    Pairing.ALL_COMMANDS: steer.switch_all_commands,
    Pairing.STEPPING: steer.switch_stepping,
    Pairing.OPEN_EDITOR: take_over.in_editor,
    Pairing.OPEN_SHELL: take_over.in_shell,
    Pairing.HAND_BACK: take_over.hand_back,
    Pairing.REWIND: steer.rewind,
    Pairing.NARROW: steer.narrow,
    Pairing.KIND: steer.change_kind,
}
