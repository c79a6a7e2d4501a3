"""The settings that compliance rules read of every resource. Importing this adds them."""

from fnmatch import fnmatchcase

import scaling
from extend import json_service, wrap
from ministack import app
from ministack.core.responses import AccountRegionScopedDict, get_account_id, json_response
from ministack.services import ec2, ecr, s3, sns

ACCOUNT_BLOCK_PATH = "/v20180820/configuration/publicAccessBlock"

_account_blocks = {}
_registry_settings = AccountRegionScopedDict()
_scaling_policies = AccountRegionScopedDict()


@wrap(app, "_handle_s3_control_request")
async def _account_block(original, path, method, body, *rest):
    if path != ACCOUNT_BLOCK_PATH:
        return await original(path, method, body, *rest)
    account = get_account_id()
    if method == "PUT":
        _account_blocks[account] = body
    elif method == "DELETE":
        _account_blocks.pop(account, None)
    elif account in _account_blocks:
        return 200, {"Content-Type": "application/xml"}, _account_blocks[account]
    else:
        return s3.s3control_error("NoSuchPublicAccessBlockConfiguration", "The account has no such block.", 404)
    return 200, {}, b""


def _keep_ports(original, request: dict):
    """Either call leaves its entry last in the ACL."""
    answer = original(request)
    if answer[0] == 200 and ec2._p(request, "PortRange.From"):
        entry = ec2._network_acls[ec2._p(request, "NetworkAclId")]["Entries"][-1]
        entry["PortRange"] = [int(ec2._p(request, f"PortRange.{end}")) for end in ("From", "To")]
    return answer


wrap(ec2._ACTION_MAP, "CreateNetworkAclEntry")(_keep_ports)
wrap(ec2._ACTION_MAP, "ReplaceNetworkAclEntry")(_keep_ports)


@wrap(ec2, "_network_acl_entry_xml")
def _show_ports(original, entry: dict) -> str:
    if "PortRange" not in entry:
        return original(entry)
    ports = "<portRange><from>{}</from><to>{}</to></portRange>".format(*entry["PortRange"])
    return original(entry).replace("</item>", f"{ports}</item>")


@wrap(app.SERVICE_HANDLERS, "lambda")
async def _default_runtime_management(original, method, path, *rest):
    """MiniStack answers this with a 404, which reads as a function that is gone."""
    if method == "GET" and path.endswith("/runtime-management-config"):
        return json_response({"UpdateRuntimeOn": "Auto"})
    return await original(method, path, *rest)


@wrap(app.SERVICE_HANDLERS, "sns")
async def _no_data_protection(original, method, path, headers, body, query):
    if b"Action=GetDataProtectionPolicy" in body.split(b"&"):
        return sns._xml(200, "GetDataProtectionPolicyResponse", "<GetDataProtectionPolicyResult/>")
    return await original(method, path, headers, body, query)


def _registry_scanning() -> dict:
    return _registry_settings.get("scanning") or {"scanType": "BASIC", "rules": []}


def _put_registry_scanning(request: dict):
    _registry_settings["scanning"] = {"scanType": "BASIC", "rules": [], **request}
    return json_response({"registryScanningConfiguration": _registry_scanning()})


def _scanning_configurations(request: dict):
    """A filter without a wildcard matches every name that holds it. A repository's own setting counts under basic scanning."""
    registry = _registry_scanning()

    def covers(rule: dict, name: str) -> bool:
        patterns = [one["filter"] for one in rule["repositoryFilters"]]
        return any(fnmatchcase(name, pattern) if "*" in pattern else pattern in name for pattern in patterns)

    def describe(name: str) -> dict:
        on_push = ecr._repositories[name].get("imageScanningConfiguration", {}).get("scanOnPush", False)
        by_itself = "SCAN_ON_PUSH" if on_push and registry["scanType"] == "BASIC" else "MANUAL"
        by_rules = sorted(rule["scanFrequency"] for rule in registry["rules"] if covers(rule, name))
        return {"repositoryName": name, "scanOnPush": on_push, "scanFrequency": [*by_rules, by_itself][0]}

    names = request["repositoryNames"]
    return json_response(
        {
            "scanningConfigurations": [describe(name) for name in names if name in ecr._repositories],
            "failures": [
                {"repositoryName": name, "failureCode": "REPOSITORY_NOT_FOUND"}
                for name in names
                if name not in ecr._repositories
            ],
        }
    )


def _put_policy(request: dict):
    _scaling_policies[f"{scaling._key(request)} {request['PolicyName']}"] = request
    return json_response({"PolicyARN": f"arn:aws:autoscaling:::scalingPolicy:{request['PolicyName']}"})


def _describe_policies(request: dict):
    """A policy goes with its target."""
    policies = [
        policy
        for policy in _scaling_policies.values()
        if policy["ServiceNamespace"] == request["ServiceNamespace"] and scaling._key(policy) in scaling._targets
    ]
    return json_response({"ScalingPolicies": policies})


app.SERVICE_HANDLERS["ecr"] = json_service(
    {
        "BatchGetRepositoryScanningConfiguration": _scanning_configurations,
        "GetRegistryScanningConfiguration": lambda _: json_response({"scanningConfiguration": _registry_scanning()}),
        "PutRegistryScanningConfiguration": _put_registry_scanning,
    },
    app.SERVICE_HANDLERS["ecr"],
)
scaling._refuse = json_service(
    {"PutScalingPolicy": _put_policy, "DescribeScalingPolicies": _describe_policies}, scaling._refuse
)
