"""Has a Node function's own process say what an invocation took, and where its log ends.

MiniStack's REPORT line gives the memory of processes that have ended, and a duration that includes unpacking the code.
It also waits 50 ms after each invocation, in case more is logged.
"""

import math
import queue
import threading

from extend import wrap
from ministack.core import lambda_runtime
from ministack.services import lambda_svc

END_OF_LOG = "__end_of_log__"
LOG_PATIENCE_SECONDS = 0.25

_current = threading.local()


def _add_to_worker(after: str, code: str) -> None:
    assert lambda_runtime._NODEJS_WORKER_SCRIPT.count(after) == 1, after
    lambda_runtime._NODEJS_WORKER_SCRIPT = lambda_runtime._NODEJS_WORKER_SCRIPT.replace(after, after + code)


def report_them_as_lambda_does() -> None:
    _add_to_worker("let handlerFn = null;", "let initMs;")
    _add_to_worker('{ status: "ready", cold: true }) + "\\n");', "initMs = performance.now();")
    _add_to_worker("const event = msg.event;", "const beganMs = performance.now();")
    _add_to_worker('status: "ok",', "initMs, ms: performance.now() - beganMs, peakKb: process.resourceUsage().maxRSS,")
    invoke = lambda_runtime.Worker.invoke

    def invoke_and_note(worker, event, request_id, **options):
        _current.end_of_log = END_OF_LOG + request_id
        _current.response = invoke(worker, event, request_id, **options)
        return _current.response

    lambda_runtime.Worker.invoke = invoke_and_note

    @wrap(lambda_svc, "_emit_lambda_logs")
    def emit(original, function, request_id, log, *rest, **options):
        response = vars(_current).pop("response", {})
        if "ms" not in response:
            return original(function, request_id, log, *rest, **options)
        ending = [f"END RequestId: {request_id}", _report(function.get("config") or function, request_id, response)]
        # A log that is said to come from the runtime interface emulator keeps its own last lines.
        return original(function, request_id, "\n".join([*(log or "").splitlines(), *ending]), *rest, log_source="rie")


def _report(config: dict, request_id: str, response: dict) -> str:
    init_ms = response["initMs"] if response["cold_start"] else 0
    fields = [
        f"REPORT RequestId: {request_id}",
        f"Duration: {response['ms']:.2f} ms",
        f"Billed Duration: {math.ceil(response['ms'] + init_ms)} ms",
        f"Memory Size: {config.get('MemorySize', 128)} MB",
        f"Max Memory Used: {response['peakKb'] // 1024} MB",
    ]
    return "\t".join([*fields, f"Init Duration: {init_ms:.2f} ms"] if init_ms else fields)


def end_them_without_a_wait() -> None:
    _add_to_worker("settled = true;", f'_stderrWrite("{END_OF_LOG}" + ctx.request_id + "\\n");')
    drain = lambda_runtime.Worker._drain_stderr_bounded

    def drain_to_the_end(worker):
        if not worker.config.get("Runtime", "").startswith("nodejs"):
            return drain(worker)
        lines = []
        try:
            while not (lines and lines[-1].endswith(_current.end_of_log)):
                lines.append(worker._stderr_queue.get(timeout=LOG_PATIENCE_SECONDS))
        except queue.Empty:
            pass
        return "\n".join(filter(None, (line.partition(END_OF_LOG)[0] for line in lines)))

    lambda_runtime.Worker._drain_stderr_bounded = drain_to_the_end
