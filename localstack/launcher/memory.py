"""Makes a Node function's REPORT line give its own peak memory. MiniStack gives that of processes which have ended."""

import threading

from extend import wrap
from ministack.core import lambda_runtime
from ministack.services import lambda_svc

_current = threading.local()


def report_the_peak() -> None:
    lambda_runtime._NODEJS_WORKER_SCRIPT = lambda_runtime._NODEJS_WORKER_SCRIPT.replace(
        'status: "ok",', 'status: "ok", peakKb: process.resourceUsage().maxRSS,'
    )
    invoke = lambda_runtime.Worker.invoke

    def invoke_and_note_peak(*args, **kwargs):
        response = invoke(*args, **kwargs)
        _current.peak_kb = response.get("peakKb", 0)
        return response

    lambda_runtime.Worker.invoke = invoke_and_note_peak

    @wrap(lambda_svc, "_probe_peak_memory_mb")
    def probe(original, function):
        return vars(_current).pop("peak_kb", 0) // 1024 or original(function)
