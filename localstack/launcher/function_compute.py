"""A function's accelerator, its own runtime, and its scaling on a capacity provider."""

import json

from extend import wrap
from ministack.core.responses import error_response_json, json_response
from ministack.services import lambda_svc

KEPT = ("AcceleratorConfig", "RuntimeConfig")


def keep_it() -> None:
    @wrap(lambda_svc, "_create_function")
    def create(original, data):
        return _keeping(data.get("FunctionName"), data, original(data))

    @wrap(lambda_svc, "_update_config")
    def update(original, name, data):
        return _keeping(name, data, original(name, data))

    @wrap(lambda_svc, "handle_request")
    async def with_scaling(original, method, path, headers, body, query):
        if not path.endswith("/function-scaling-config"):
            return await original(method, path, headers, body, query)
        name = path.split("/")[-2]
        if not (function := lambda_svc._functions.get(name)):
            return error_response_json("ResourceNotFoundException", f"Function not found: {name}", 404)
        if method == "PUT":
            function["scaling"] = json.loads(body).get("FunctionScalingConfig")
            return json_response({"FunctionState": "Active"}, 202)
        return json_response({f"{stage}FunctionScalingConfig": function.get("scaling") for stage in ("Applied", "Requested")})


def _keeping(name: str, data: dict, answer):
    if answer[0] < 300 and (kept := {key: data[key] for key in KEPT if key in data}):
        lambda_svc._functions[name]["config"].update(kept)
    return answer
