"""The account's security settings that MiniStack lacks. They are kept and shown, and nothing is detected or analysed."""

import json
import uuid

from extend import wrap
from ministack import app
from ministack.core import router
from ministack.core.responses import (
    AccountRegionScopedDict,
    AccountScopedDict,
    error_response_json,
    get_account_id,
    get_region,
    json_response,
)
from ministack.services import account, ec2, s3

ON_BY_DEFAULT = ["S3_DATA_EVENTS", "EKS_AUDIT_LOGS", "EBS_MALWARE_PROTECTION", "RDS_LOGIN_EVENTS", "LAMBDA_NETWORK_LOGS"]
AGENTS = ["EKS_ADDON_MANAGEMENT", "ECS_FARGATE_AGENT_MANAGEMENT", "EC2_AGENT_MANAGEMENT"]

_contacts = AccountScopedDict()
_analyzers = AccountRegionScopedDict()
_detectors = AccountRegionScopedDict()
_ebs_defaults = AccountRegionScopedDict()
_mfa_delete = AccountScopedDict()


def add_them() -> None:
    for name, handle in {"access-analyzer": _access_analyzer, "guardduty": _guard_duty}.items():
        router.SERVICE_PATTERNS[name] = {}
        app.SERVICE_HANDLERS[name] = handle
    account._DISPATCH.update(
        {"/getAlternateContact": _get_contact, "/putAlternateContact": _put_contact, "/deleteAlternateContact": _delete_contact}
    )
    ec2._ACTION_MAP.update(
        GetEbsEncryptionByDefault=lambda _: _ebs_default("Get"),
        EnableEbsEncryptionByDefault=lambda _: _ebs_default("Enable"),
        DisableEbsEncryptionByDefault=lambda _: _ebs_default("Disable"),
    )
    wrap(s3, "_put_bucket_versioning")(_keep_mfa_delete)
    wrap(s3, "_get_bucket_versioning")(_show_mfa_delete)


def _get_contact(request: dict):
    contact = _contacts.get(request["AlternateContactType"])
    if not contact:
        return error_response_json("ResourceNotFoundException", "No contact of this type was found.", 404)
    return json_response({"AlternateContact": contact})


def _put_contact(request: dict):
    _contacts[request["AlternateContactType"]] = request
    return json_response({})


def _delete_contact(request: dict):
    answer = _get_contact(request)
    return json_response({}) if _contacts.pop(request["AlternateContactType"], None) else answer


def _ebs_default(verb: str):
    if verb != "Get":
        _ebs_defaults["on"] = verb == "Enable"
    is_on = str(_ebs_defaults.get("on", False)).lower()
    return ec2._xml(200, f"{verb}EbsEncryptionByDefaultResponse", f"<ebsEncryptionByDefault>{is_on}</ebsEncryptionByDefault>")


def _keep_mfa_delete(original, name: str, body: bytes):
    """No code from a device is asked for."""
    answer = original(name, body)
    setting = s3._find_xml_tag(s3.fromstring(body), "MfaDelete") if answer[0] == 200 else None
    if setting is not None:
        _mfa_delete[name] = setting.text
    return answer


def _show_mfa_delete(original, name: str):
    status, headers, body = original(name)
    if name in _mfa_delete:
        body = body.replace(b"</Status>", f"</Status><MfaDelete>{_mfa_delete[name]}</MfaDelete>".encode())
    return status, headers, body


def _refuse(method: str, path: str):
    return error_response_json("UnknownOperationException", f"The local cloud does not have {method} {path}.", 400)


async def _access_analyzer(method, path, _headers, body, _query):
    if (method, path) == ("GET", "/analyzer"):
        return json_response({"analyzers": list(_analyzers.values())})
    if (method, path) == ("PUT", "/analyzer"):
        request = json.loads(body)
        name = request["analyzerName"]
        arn = f"arn:aws:access-analyzer:{get_region()}:{get_account_id()}:analyzer/{name}"
        _analyzers[name] = {"arn": arn, "name": name, "type": request["type"], "status": "ACTIVE"}
        return json_response({"arn": arn})
    if method == "DELETE" and _analyzers.pop(path.removeprefix("/analyzer/"), None):
        return json_response({})
    return _refuse(method, path)


def _new_detector() -> dict:
    agents = [{"name": name, "status": "DISABLED"} for name in AGENTS]
    runtime = {"name": "RUNTIME_MONITORING", "status": "DISABLED", "additionalConfiguration": agents}
    return {"features": [*({"name": name, "status": "ENABLED"} for name in ON_BY_DEFAULT), runtime]}


def _merged(settings: list, changes: list) -> list:
    """Features, and a feature's options, that a request does not name stay as they are."""
    by_name = {setting["name"]: setting for setting in settings}
    for change in changes:
        options = by_name.get(change["name"], {}).get("additionalConfiguration", [])
        options = _merged(options, change.get("additionalConfiguration", []))
        by_name[change["name"]] = {**change, **({"additionalConfiguration": options} if options else {})}
    return list(by_name.values())


def _change_detector(detector: dict, request: dict) -> dict:
    if "enable" in request:
        detector["status"] = "ENABLED" if request["enable"] else "DISABLED"
    detector["features"] = _merged(detector["features"], request.get("features", []))
    return detector


async def _guard_duty(method, path, _headers, body, _query):
    if (method, path) == ("GET", "/detector"):
        return json_response({"detectorIds": list(_detectors.keys())})
    if (method, path) == ("POST", "/detector"):
        if list(_detectors.keys()):
            return error_response_json("BadRequestException", "A detector already exists for the current account.", 400)
        detector_id = uuid.uuid4().hex
        _detectors[detector_id] = _change_detector(_new_detector(), json.loads(body))
        return json_response({"detectorId": detector_id})
    detector_id = path.removeprefix("/detector/")
    if detector_id not in _detectors:
        return _refuse(method, path)
    if method == "GET":
        return json_response(_detectors[detector_id])
    if method == "DELETE":
        del _detectors[detector_id]
    else:
        _change_detector(_detectors[detector_id], json.loads(body))
    return json_response({})
