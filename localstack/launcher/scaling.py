"""Application Auto Scaling's targets, which say who owns a capacity. Nothing is ever scaled."""

import time

from extend import json_service
from ministack import app
from ministack.core import router
from ministack.core.responses import AccountRegionScopedDict, error_response_json, json_response

SERVICE = "application-autoscaling"

_targets = AccountRegionScopedDict()


def add_the_service() -> None:
    actions = {
        "RegisterScalableTarget": _register,
        "DeregisterScalableTarget": _deregister,
        "DescribeScalableTargets": _describe,
    }
    router.SERVICE_PATTERNS[SERVICE] = {"target_prefixes": ["AnyScaleFrontendService"]}
    app.SERVICE_HANDLERS[SERVICE] = json_service(actions, _refuse)


async def _refuse(*_request):
    return error_response_json("UnknownOperationException", "The local cloud has only scalable targets.", 400)


def _key(request: dict) -> str:
    return f"{request.get('ResourceId')} {request.get('ScalableDimension')}"


def _register(request: dict):
    _targets[_key(request)] = {"CreationTime": time.time(), **_targets.get(_key(request), {}), **request}
    return json_response({})


def _deregister(request: dict):
    if _targets.pop(_key(request), None):
        return json_response({})
    return error_response_json("ObjectNotFoundException", f"No scalable target found for {_key(request)}", 400)


def _describe(request: dict):
    def is_asked_for(target: dict) -> bool:
        names = ("ServiceNamespace", "ScalableDimension")
        is_named = not request.get("ResourceIds") or target["ResourceId"] in request["ResourceIds"]
        return is_named and all(request.get(name) in (None, target[name]) for name in names)

    return json_response({"ScalableTargets": list(filter(is_asked_for, _targets.values()))})
