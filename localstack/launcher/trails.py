"""MiniStack has trails, but no aggregation of their events, and its CloudFormation does not know their type."""

from ministack.services import cloudtrail
from ministack.services.cloudformation import provisioners


def let_stacks_have_them() -> None:
    provisioners._RESOURCE_HANDLERS["AWS::CloudTrail::Trail"] = {"create": _create, "update": _update, "delete": _delete}


def keep_their_aggregations() -> None:
    def handle(request: dict):
        *_, trail, error = cloudtrail._find_mutable_trail(request.get("TrailName", ""))
        if error:
            return error
        kept = trail["_aggregations"] = request.get("AggregationConfigurations", trail.get("_aggregations", []))
        return cloudtrail._ok({"TrailARN": trail["TrailARN"], "AggregationConfigurations": kept})

    cloudtrail._DISPATCH.update(GetEventConfiguration=handle, PutEventConfiguration=handle)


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
