"""What MiniStack's stacks lack: their roots, events about their status, and some of their resources' real ids."""

import json
import re
from xml.sax.saxutils import escape

from extend import wrap
from ministack.services import cloudformation, ec2, eventbridge, iam
from ministack.services.cloudformation import handlers, provisioners, stacks


def name_their_roots() -> None:
    def with_root(match: re.Match) -> str:
        root = next((s.get("RootId") for s in cloudformation._stacks.values() if s["StackId"] == match[1]), None)
        return match[0] + (f"<RootId>{escape(root)}</RootId>" if root else "")

    for action in ("DescribeStacks", "ListStacks"):

        @wrap(handlers._ACTION_HANDLERS, action)
        def _(answer, params):
            status, headers, body = answer(params)
            return status, headers, re.sub("<StackId>(.*?)</StackId>", with_root, body.decode()).encode()


def announce_their_status() -> None:
    @wrap(stacks, "_add_event")
    def _(add_event, stack_id, stack_name, logical_id, resource_type, status, *rest, **named):
        add_event(stack_id, stack_name, logical_id, resource_type, status, *rest, **named)
        if logical_id == stack_name and resource_type == "AWS::CloudFormation::Stack":
            entry = {
                "Source": "aws.cloudformation",
                "DetailType": "CloudFormation Stack Status Change",
                "Resources": [stack_id],
                "Detail": json.dumps({"stack-id": stack_id, "status-details": {"status": status}}),
            }
            eventbridge._put_events({"Entries": [entry]}, True)


def identify_profiles_by_name() -> None:
    """MiniStack gives the ARN as an instance profile's physical id."""
    profiles = provisioners._RESOURCE_HANDLERS["AWS::IAM::InstanceProfile"]

    def by_name(result):
        return result[0].rpartition("/")[2], result[1]

    def arn_of(name):
        return iam._instance_profiles.get(name, {}).get("Arn", name)

    wrap(profiles, "create")(lambda create, *args: by_name(create(*args)))
    wrap(profiles, "update")(lambda update, name, *rest: by_name(update(arn_of(name), *rest)))
    wrap(profiles, "delete")(lambda delete, name, *rest: delete(arn_of(name), *rest))


def identify_rules_with_their_bus() -> None:
    """On any bus but the default one, a rule's physical id is `bus|name`."""
    rules = provisioners._RESOURCE_HANDLERS["AWS::Events::Rule"]

    def with_bus(result, properties):
        bus = provisioners._eb_rule_bus_name(properties)
        return result if bus == "default" else (f"{bus}|{result[0].rpartition('|')[2]}", result[1])

    wrap(rules, "create")(lambda create, key, new, *rest: with_bus(create(key, new, *rest), new))
    wrap(rules, "update")(lambda update, id, old, new, *rest: with_bus(update(id.rpartition("|")[2], old, new, *rest), new))
    wrap(rules, "delete")(lambda delete, id, *rest: delete(id.rpartition("|")[2], *rest))


def add_standalone_rules() -> None:
    """With ids as on AWS, which are not the ids that Setpoint gives such rules."""

    def handlers_for(side: str) -> dict:
        def create(_logical_id, properties, _stack_name):
            group, (rule,) = ec2._security_groups[properties["GroupId"]], provisioners._ec2_sg_permissions([properties])
            default = provisioners._ec2_sg_egress_permissions(None) if side == "IpPermissionsEgress" else []
            group[side] = [*(other for other in group[side] if other not in default), rule]
            rule_id = ec2._sg_rule_id(group["GroupId"], side == "IpPermissionsEgress", rule)
            return rule_id, {"Id": rule_id}

        def delete(_physical_id, properties):
            if group := ec2._security_groups.get(properties.get("GroupId")):
                (rule,) = provisioners._ec2_sg_permissions([properties])
                group[side] = [other for other in group[side] if not ec2._rules_match(rule, other)]

        def update(physical_id, old, new, stack_name):
            delete(physical_id, old)
            return create(physical_id, new, stack_name)

        return {"create": create, "update": update, "delete": delete}

    provisioners._RESOURCE_HANDLERS["AWS::EC2::SecurityGroupIngress"] = handlers_for("IpPermissions")
    provisioners._RESOURCE_HANDLERS["AWS::EC2::SecurityGroupEgress"] = handlers_for("IpPermissionsEgress")
