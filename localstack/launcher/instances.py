"""What can be changed on a running instance: its groups, its metadata options and its termination protection."""

import re

from extend import wrap
from ministack.services import ec2
from networks import done

METADATA_DEFAULTS = {
    "HttpTokens": "optional",
    "HttpPutResponseHopLimit": "1",
    "HttpEndpoint": "enabled",
    "HttpProtocolIpv6": "disabled",
    "InstanceMetadataTags": "disabled",
}


def let_them_be_modified() -> None:
    ec2._ACTION_MAP.update(
        ModifyInstanceAttribute=_on_instance(_modify_attribute),
        ModifyInstanceMetadataOptions=_on_instance(_set_metadata),
    )

    @wrap(ec2._ACTION_MAP, "RunInstances")
    def launch(original, request):
        status, headers, body = original(request)
        for instance_id in re.findall(r"<instanceId>(.+?)<", body.decode()):
            instance = ec2._instances[instance_id]
            instance["DisableApiTermination"] = ec2._p(request, "DisableApiTermination", "false")
            _set_metadata(instance, request, "MetadataOptions.")
        return status, headers, body

    @wrap(ec2, "_instance_xml")
    def with_metadata(original, instance):
        options = {"State": "applied", **METADATA_DEFAULTS, **instance.get("MetadataOptions", {})}
        tags = {name[0].lower() + name[1:]: ec2._esc(value) for name, value in options.items()}
        members = "".join(f"<{tag}>{value}</{tag}>" for tag, value in tags.items())
        return f"{original(instance).removesuffix('</item>')}<metadataOptions>{members}</metadataOptions></item>"

    @wrap(ec2._ACTION_MAP, "DescribeInstanceAttribute")
    def with_protection(original, request):
        status, headers, body = original(request)
        if ec2._instances.get(ec2._p(request, "InstanceId"), {}).get("DisableApiTermination") == "true":
            body = body.replace(b"<disableApiTermination><value>false", b"<disableApiTermination><value>true")
        return status, headers, body


def _on_instance(change):
    def handle(request: dict):
        instance_id = ec2._p(request, "InstanceId")
        if instance_id not in ec2._instances:
            return ec2._error("InvalidInstanceID.NotFound", f"The instance ID '{instance_id}' does not exist", 400)
        return change(ec2._instances[instance_id], request) or done(request)

    return handle


def _set_metadata(instance: dict, request: dict, prefix: str = "") -> None:
    given = {name: value for name in METADATA_DEFAULTS if (value := ec2._p(request, prefix + name))}
    instance.setdefault("MetadataOptions", {}).update(given)


def _modify_attribute(instance: dict, request: dict):
    group_ids = ec2._parse_member_list(request, "GroupId")
    is_named = ec2._p(request, "Attribute") == "disableApiTermination"
    protection = ec2._p(request, "Value" if is_named else "DisableApiTermination.Value")
    if unknown := [name for name in group_ids if name not in ec2._security_groups]:
        return ec2._error("InvalidGroup.NotFound", f"The security group '{unknown[0]}' does not exist", 400)
    if group_ids:
        groups = [ec2._security_groups[name] for name in group_ids]
        instance["SecurityGroups"] = [{name: group[name] for name in ("GroupId", "GroupName")} for group in groups]
    elif protection:
        instance["DisableApiTermination"] = protection
    else:
        return ec2._error("UnsupportedOperation", "The local cloud modifies only groups and termination protection", 400)
    return None
