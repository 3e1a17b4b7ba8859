"""The table of actions, and the table of their flows."""

from signoff_tui.actions.table import ACTION_BINDINGS, ACTIONS
from signoff_tui.flows.table import FLOWS


def test_every_action_has_a_flow_and_a_key_of_its_own():
    assert set(FLOWS) == set(ACTIONS.values())
    assert len(ACTION_BINDINGS) == len(ACTIONS)
