"""The settings of a log group that MiniStack has no calls for, and listing groups by name."""

import json

from extend import among, json_service, wrap
from ministack.core.responses import error_response_json, json_response
from ministack.services import cloudwatch_logs as logs

FLAGS = ("deletionProtectionEnabled", "bearerTokenAuthenticationEnabled")


def add_their_settings() -> None:
    actions = {
        "AssociateKmsKey": _store("kmsKeyId"),
        "DisassociateKmsKey": _store("kmsKeyId"),
        "PutLogGroupDeletionProtection": _store(FLAGS[0]),
        "PutBearerTokenAuthentication": _store(FLAGS[1]),
        "PutDataProtectionPolicy": _store("protection", "policyDocument"),
        "DeleteDataProtectionPolicy": _store("protection"),
        "GetDataProtectionPolicy": _on_group(lambda group, _: {"policyDocument": group.get("protection")}),
        "PutIndexPolicy": _store("index", "policyDocument"),
        "DeleteIndexPolicy": _store("index"),
        "DescribeIndexPolicies": _on_group(_index_policies),
    }
    logs.handle_request = json_service(actions, logs.handle_request)

    @wrap(logs, "_create_log_group")
    def create(original, request):
        reply = original(request)
        if reply[0] == 200:
            logs._log_groups[request["logGroupName"]][FLAGS[0]] = request.get(FLAGS[0])
        return reply

    @wrap(logs, "_describe_log_groups")
    def describe(original, request):
        names = [_name_in(identifier) for identifier in request.get("logGroupIdentifiers", [])]
        reply = (among(original, "_log_groups", names) if names else original)(request)
        listing = json.loads(reply[2])
        for entry in listing.get("logGroups", []):
            entry.update({flag: bool(logs._log_groups[entry["logGroupName"]].get(flag)) for flag in FLAGS})
        return json_response(listing) if reply[0] == 200 else reply

    @wrap(logs, "_delete_log_group")
    def delete(original, request):
        if logs._log_groups.get(request.get("logGroupName"), {}).get(FLAGS[0]):
            return error_response_json("ValidationException", "The log group has deletion protection enabled.", 400)
        return original(request)


def _name_in(name_or_arn: str) -> str:
    return name_or_arn.rpartition(":log-group:")[2].removesuffix(":*")


def _on_group(answer):
    def handle(request: dict):
        given = request.get("logGroupName") or request.get("logGroupIdentifier")
        name_or_arn = given or request.get("logGroupIdentifiers", [""])[0]
        group = logs._log_groups.get(_name_in(name_or_arn))
        if not group:
            return error_response_json("ResourceNotFoundException", "The specified log group does not exist.", 400)
        return json_response(answer(group, request) or {})

    return handle


def _store(setting: str, member: str | None = None):
    """A request that lacks the member clears the setting."""
    return _on_group(lambda group, request: group.update({setting: request.get(member or setting)}))


def _index_policies(group: dict, _request: dict) -> dict:
    return {"indexPolicies": [{"policyDocument": group["index"], "source": "LOG_GROUP"}] if group.get("index") else []}
