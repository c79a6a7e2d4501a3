"""Makes a state machine's Map run, and show in its history, as on AWS."""

from extend import wrap
from ministack.services import stepfunctions


def honour_concurrency_paths() -> None:
    """MiniStack reads only a literal MaxConcurrency, and without one runs every item at once."""

    @wrap(stepfunctions, "_run_map_items")
    def run(original, state, raw_input, execution, context):
        if "MaxConcurrencyPath" in state:
            effective = stepfunctions._apply_input_path(state, raw_input, context)
            state = {**state, "MaxConcurrency": stepfunctions._resolve_path(state["MaxConcurrencyPath"], effective)}
        return original(state, raw_input, execution, context)


def record_their_states() -> None:
    """MiniStack's history leaves out the states inside a Map. AWS lists them, and bills each."""

    @wrap(stepfunctions, "_run_sub_machine")
    def run(original, states, start_at, item, execution, context):
        class Recording(dict):
            def get(self, name):
                state = super().get(name)
                if state:
                    details = {"stateEnteredEventDetails": {"name": name}}
                    stepfunctions._add_event(execution, f"{state['Type']}StateEntered", details)
                return state

        return original(Recording(states), start_at, item, execution, context)
