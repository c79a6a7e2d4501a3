"""The way from the proxy to a Lambda: through the default bus and a queue, or through a state machine."""

import time
from contextvars import ContextVar
from types import SimpleNamespace

from extend import wrap
from ministack.core.concurrency import esm_wake
from ministack.core.responses import request_scope
from ministack.services import eventbridge, lambda_svc, stepfunctions

IDLE_POLL_SECONDS = 0.1
PAUSE_BEFORE_EXECUTION_SECONDS = 0.15


def accepting_cloudtrail_events(app):
    """Lets the proxy put events whose source is `aws.*`. Other callers are still refused, as on AWS."""
    from_trail = ContextVar("from_trail", default=False)
    put_events = eventbridge._put_events
    eventbridge._put_events = lambda data, allow_aws_source=False: put_events(
        data, allow_aws_source or from_trail.get()
    )

    async def marking(scope, receive, send):
        from_trail.set((b"x-setpoint-trail", b"true") in scope.get("headers", []))
        await app(scope, receive, send)

    return marking


def forward_between_buses() -> None:
    """MiniStack forwards only within an account and region. As on AWS, an event keeps its origin and makes one hop."""

    @wrap(eventbridge, "_dispatch_to_event_bus")
    def dispatch(original, bus, event, *rest):
        if eventbridge._target_matches_request_scope(bus):
            return original(bus, event, *rest)
        if not event.get("_HasHopped"):
            with request_scope(bus.account_id, bus.region):
                eventbridge._dispatch_event({**event, "EventBusName": bus.resource.partition("/")[2], "_HasHopped": True})


def shorten_queue_polling() -> None:
    """A new message wakes the poller, but one that merely becomes visible would wait up to a second."""
    wait = esm_wake.wait
    esm_wake.wait = lambda _seconds=None: wait(IDLE_POLL_SECONDS)
    lambda_svc._ESM_IDLE_WAKE_GAP_SECONDS = 0.005


def start_executions_at_once() -> None:
    """MiniStack sleeps before the first state of each execution. A state's own waits are in whole seconds."""

    def sleep(seconds: float) -> None:
        if seconds != PAUSE_BEFORE_EXECUTION_SECONDS:
            time.sleep(seconds)

    stepfunctions.time = SimpleNamespace(**{**vars(time), "sleep": sleep})
