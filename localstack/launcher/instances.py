"""What can be changed on an instance: its groups, attributes, metadata options, placement and disks."""

import re

from extend import wrap
from ministack.services import ec2
from networks import done, numbered
from query_forms import with_members

METADATA_DEFAULTS = {
    "HttpTokens": "optional",
    "HttpPutResponseHopLimit": "1",
    "HttpEndpoint": "enabled",
    "HttpProtocolIpv6": "disabled",
    "InstanceMetadataTags": "disabled",
}

DNS_DEFAULTS = {"HostnameType": "ip-name", "EnableResourceNameDnsARecord": "false", "EnableResourceNameDnsAAAARecord": "false"}

# What ModifyInstanceAttribute sets, with the value at launch.
ATTRIBUTES = {
    "DisableApiTermination": "false",
    "EbsOptimized": "false",
    "InstanceInitiatedShutdownBehavior": "stop",
    "InstanceType": "t2.micro",
    "Kernel": None,
    "Ramdisk": None,
    "SourceDestCheck": "true",
    "UserData": None,
}

WHILE_STOPPED = {"EbsOptimized", "InstanceType", "Kernel", "Ramdisk", "UserData"}


def let_them_be_modified() -> None:
    ec2._ACTION_MAP.update(
        DescribeInstanceCreditSpecifications=_describe_credits,
        ModifyInstanceAttribute=_on_instance(_modify_attribute),
        ModifyInstanceCreditSpecification=_modify_credits,
        ModifyInstanceMetadataOptions=_on_instance(_set_metadata),
        ModifyInstancePlacement=_on_instance(_place),
        ModifyPrivateDnsNameOptions=_on_instance(_set_dns_names),
        MonitorInstances=lambda request: _monitor(request, "enabled"),
        UnmonitorInstances=lambda request: _monitor(request, "disabled"),
    )

    @wrap(ec2._ACTION_MAP, "RunInstances")
    def launch(original, request):
        status, headers, body = original(request)
        for instance_id in re.findall(r"<instanceId>(.+?)<", body.decode()):
            instance = ec2._instances[instance_id]
            instance["Attributes"] = _given(request, ATTRIBUTES)
            _set_metadata(instance, request, "MetadataOptions.")
        return status, headers, body

    @wrap(ec2, "_instance_xml")
    def whole(original, instance):
        attributes = _attributes_of(instance)
        members = {
            "BlockDeviceMapping": _disks_of(instance),
            "KernelId": attributes["Kernel"],
            "MetadataOptions": {"State": "applied", **METADATA_DEFAULTS, **instance.get("MetadataOptions", {})},
            "Placement": instance["Placement"],
            "PrivateDnsNameOptions": {**DNS_DEFAULTS, **instance.get("PrivateDnsNameOptions", {})},
            "RamdiskId": attributes["Ramdisk"],
            **{name: attributes[name] for name in ("EbsOptimized", "InstanceType", "SourceDestCheck")},
        }
        inner = original(instance).removeprefix("<item>").removesuffix("</item>")
        return f"<item>{with_members(inner, _as_tags(members), {'blockDeviceMapping': 'item'})}</item>"

    @wrap(ec2._ACTION_MAP, "DescribeInstanceAttribute")
    def describe_attribute(original, request):
        instance, tag = ec2._instances.get(ec2._p(request, "InstanceId")), ec2._p(request, "Attribute")
        if not (value := instance and _as_tags(_attributes_of(instance)).get(tag)):
            return original(request)
        answer = f"<instanceId>{instance['InstanceId']}</instanceId><{tag}><value>{ec2._esc(value)}</value></{tag}>"
        return ec2._xml(200, "DescribeInstanceAttributeResponse", answer)


def _as_tags(value):
    if isinstance(value, dict):
        return {name[0].lower() + name[1:]: _as_tags(member) for name, member in value.items()}
    return [_as_tags(member) for member in value] if isinstance(value, list) else value


def _given(request: dict, names, spelling: str = "{}") -> dict:
    return {name: value for name in names if (value := ec2._p(request, spelling.format(name)))}


def _attributes_of(instance: dict) -> dict:
    return {**ATTRIBUTES, "InstanceType": instance["InstanceType"], **instance.get("Attributes", {})}


def _attachments_of(instance: dict) -> list:
    attachments = (attachment for volume in ec2._volumes.values() for attachment in volume.get("Attachments", []))
    return [attachment for attachment in attachments if attachment["InstanceId"] == instance["InstanceId"]]


def _disks_of(instance: dict) -> list:
    def ebs(attachment: dict) -> dict:
        return {"Status": "attached", **{name: attachment[name] for name in ("VolumeId", "AttachTime", "DeleteOnTermination")}}

    return [{"DeviceName": attachment["Device"], "Ebs": ebs(attachment)} for attachment in _attachments_of(instance)]


def _on_instance(change):
    def handle(request: dict):
        instance_id = ec2._p(request, "InstanceId")
        if instance_id not in ec2._instances:
            return ec2._error("InvalidInstanceID.NotFound", f"The instance ID '{instance_id}' does not exist", 400)
        return change(ec2._instances[instance_id], request) or done(request)

    return handle


def _unless_stopped(instance: dict):
    if instance["State"]["Name"] == "stopped":
        return None
    return ec2._error("IncorrectInstanceState", f"The instance '{instance['InstanceId']}' is not in the 'stopped' state.", 400)


def _set_metadata(instance: dict, request: dict, prefix: str = "") -> None:
    instance.setdefault("MetadataOptions", {}).update(_given(request, METADATA_DEFAULTS, prefix + "{}"))


def _set_dns_names(instance: dict, request: dict) -> None:
    given = _given({**request, "HostnameType": request.get("PrivateDnsHostnameType", [""])}, DNS_DEFAULTS)
    instance.setdefault("PrivateDnsNameOptions", {}).update(given)


def _place(instance: dict, request: dict):
    return _unless_stopped(instance) or instance["Placement"].update(_given(request, ("Affinity", "HostId", "Tenancy")))


def _monitor(request: dict, state: str):
    for instance_id in ec2._parse_member_list(request, "InstanceId"):
        ec2._instances[instance_id]["Monitoring"] = {"State": state}
    return done(request)


def _modify_credits(request: dict):
    for item in numbered(request, "InstanceCreditSpecification", "InstanceId"):
        ec2._instances[ec2._p(request, f"{item}.InstanceId")]["CpuCredits"] = ec2._p(request, f"{item}.CpuCredits")
    return done(request)


def _describe_credits(request: dict):
    items = "".join(
        f"<item><instanceId>{key}</instanceId><cpuCredits>{ec2._instances[key].get('CpuCredits', 'standard')}</cpuCredits></item>"
        for key in ec2._parse_member_list(request, "InstanceId") or ec2._instances.keys()
        if key in ec2._instances
    )
    listing = f"<instanceCreditSpecificationSet>{items}</instanceCreditSpecificationSet>"
    return ec2._xml(200, "DescribeInstanceCreditSpecificationsResponse", listing)


def _modify_attribute(instance: dict, request: dict):
    group_ids = ec2._parse_member_list(request, "GroupId")
    mappings = list(numbered(request, "BlockDeviceMapping", "DeviceName"))
    named = [name for name in ATTRIBUTES if name.lower() == ec2._p(request, "Attribute").lower()]
    attributes = _given(request, named, "Value") or _given(request, ATTRIBUTES, "{}.Value")
    if unknown := [name for name in group_ids if name not in ec2._security_groups]:
        return ec2._error("InvalidGroup.NotFound", f"The security group '{unknown[0]}' does not exist", 400)
    if attributes.keys() & WHILE_STOPPED and (refusal := _unless_stopped(instance)):
        return refusal
    if not (group_ids or mappings or attributes):
        return ec2._error("UnsupportedOperation", "The local cloud does not modify this attribute", 400)
    if group_ids:
        groups = [ec2._security_groups[name] for name in group_ids]
        instance["SecurityGroups"] = [{name: group[name] for name in ("GroupId", "GroupName")} for group in groups]
    for mapping in mappings:
        for attachment in _attachments_of(instance):
            if attachment["Device"] == ec2._p(request, f"{mapping}.DeviceName"):
                attachment["DeleteOnTermination"] = ec2._p(request, f"{mapping}.Ebs.DeleteOnTermination") == "true"
    instance.setdefault("Attributes", {}).update(attributes)
    return None
