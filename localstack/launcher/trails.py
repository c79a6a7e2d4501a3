"""MiniStack has trails, but its CloudFormation does not know their type."""

from ministack.services import cloudtrail
from ministack.services.cloudformation import provisioners


def let_stacks_have_them() -> None:
    provisioners._RESOURCE_HANDLERS["AWS::CloudTrail::Trail"] = {"create": _create, "update": _update, "delete": _delete}


def _create(logical_id: str, properties: dict, stack_name: str):
    name = properties.get("TrailName", f"{stack_name}-{logical_id}")
    cloudtrail._create_trail({**properties, "Name": name})
    return _update(name, {}, properties, stack_name)


def _update(name: str, _before: dict, properties: dict, _stack_name: str):
    cloudtrail._update_trail({**properties, "Name": name})
    (cloudtrail._start_logging if properties.get("IsLogging") else cloudtrail._stop_logging)({"Name": name})
    return name, {"Arn": cloudtrail._trail_arn(name)}


def _delete(name: str, _properties: dict) -> None:
    cloudtrail._delete_trail({"Name": name})
