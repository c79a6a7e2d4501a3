"""The addresses of a NAT gateway, which MiniStack does not keep, and both types for its CloudFormation."""

import re
from itertools import count, zip_longest

from extend import wrap
from ministack.services import ec2
from ministack.services.cloudformation import provisioners
from networks import numbered

_hosts = count(4)


def give_them_addresses() -> None:
    @wrap(ec2._ACTION_MAP, "CreateNatGateway")
    def create(original, request):
        if ec2._p(request, "AvailabilityMode") == "regional":
            return _create_regional(original, request)
        answer = original(request)
        if answer[0] == 200:
            gateway = ec2._nat_gateways[re.search(r"nat-\w+", answer[2].decode())[0]]
            gateway["Addresses"] = [_address(ec2._p(request, "AllocationId"), ec2._p(request, "PrivateIpAddress"))]
            _add(gateway, request, "Secondary")
        return answer

    @wrap(ec2._ACTION_MAP, "DescribeNatGateways")
    def describe(original, request):
        status, headers, body = original(request)
        listed = re.sub(r"(?s)(<natGatewayId>(.*?)<.*?)<natGatewayAddressSet/>", _with_addresses, body.decode())
        return status, headers, listed.encode()

    for action in ("AssociateNatGatewayAddress", "AssignPrivateNatGatewayAddress"):
        ec2._ACTION_MAP[action] = lambda request: _on_gateway(request, _add)
    for action in ("DisassociateNatGatewayAddress", "UnassignPrivateNatGatewayAddress"):
        ec2._ACTION_MAP[action] = lambda request: _on_gateway(request, _remove)


def let_stacks_have_them() -> None:
    def made(action: str, properties: dict, member: str) -> str:
        request = {name: [value] for name, value in properties.items() if isinstance(value, str)}
        made_id = re.search(f"<{member}>(.*?)<", ec2._ACTION_MAP[action](request)[2].decode())[1]
        ec2._tags[made_id] = properties.get("Tags", [])
        return made_id

    def create_address(_logical_id, properties, _stack_name):
        address = ec2._addresses[made("AllocateAddress", properties, "allocationId")]
        return address["PublicIp"], {name: address[name] for name in ("AllocationId", "PublicIp")}

    def delete_address(public_ip, _properties):
        for allocation in [key for key, address in ec2._addresses.items() if address["PublicIp"] == public_ip]:
            ec2._ACTION_MAP["ReleaseAddress"]({"AllocationId": [allocation]})

    def create_gateway(_logical_id, properties, _stack_name):
        gateway = made("CreateNatGateway", properties, "natGatewayId")
        return gateway, {"NatGatewayId": gateway}

    provisioners._RESOURCE_HANDLERS["AWS::EC2::EIP"] = {"create": create_address, "delete": delete_address}
    provisioners._RESOURCE_HANDLERS["AWS::EC2::NatGateway"] = {
        "create": create_gateway,
        "delete": lambda gateway, _properties: ec2._ACTION_MAP["DeleteNatGateway"]({"NatGatewayId": [gateway]}),
    }


def _create_regional(create, request: dict):
    """It is in no subnet, though MiniStack wants one, and has addresses for each zone that the call names."""
    answer = create({**request, "SubnetId": ["none"]})
    gateway = ec2._nat_gateways[re.search(r"nat-\w+", answer[2].decode())[0]]
    gateway.update(SubnetId="", VpcId=ec2._p(request, "VpcId"), IsRegional=True, Addresses=[])
    for zone in numbered(request, "AvailabilityZoneAddress", "AllocationId.1"):
        _add(gateway, request, f"{zone}.")
    return answer


def _zone_in(request: dict, prefix: str) -> dict:
    name, zone_id = (ec2._p(request, prefix + member) for member in ("AvailabilityZone", "AvailabilityZoneId"))
    if not name and not zone_id:
        return {}
    letter = name[-1] if name else "abcdef"[int(zone_id[-1]) - 1]
    return {"availabilityZone": f"{ec2.get_region()}{letter}", "availabilityZoneId": f"use1-az{'abcdef'.index(letter) + 1}"}


def _address(allocation: str | None, private_ip: str | None) -> dict:
    host = next(_hosts)
    public = {"allocationId": allocation, "associationId": f"eipassoc-{host:017x}"} if allocation else {}
    return {**public, "privateIp": private_ip or f"10.0.{host // 256}.{host % 256}", "status": "succeeded"}


def _add(gateway: dict, request: dict, prefix: str = "") -> None:
    allocations = ec2._parse_member_list(request, f"{prefix}AllocationId")
    private_ips = ec2._parse_member_list(request, f"{prefix}PrivateIpAddress")
    unnamed = [None] * int(ec2._p(request, f"{prefix}PrivateIpAddressCount") or 0)
    gateway["Addresses"] += [
        {**_address(*pair), **_zone_in(request, prefix)} for pair in zip_longest(allocations, private_ips + unnamed)
    ]


def _remove(gateway: dict, request: dict) -> None:
    named = ec2._parse_member_list(request, "AssociationId") + ec2._parse_member_list(request, "PrivateIpAddress")
    removable = slice(0 if gateway.get("IsRegional") else 1, None)
    gateway["Addresses"][removable] = [it for it in gateway["Addresses"][removable] if not any(name in it.values() for name in named)]


def _on_gateway(request: dict, change):
    key = ec2._p(request, "NatGatewayId")
    if key not in ec2._nat_gateways:
        return ec2._error("NatGatewayNotFound", f"NatGateway {key} not found", 400)
    change(ec2._nat_gateways[key], request)
    return ec2._xml(200, f"{ec2._p(request, 'Action')}Response", f"<natGatewayId>{key}</natGatewayId>")


def _with_addresses(match: re.Match) -> str:
    def item(position: int, address: dict) -> str:
        members = {**address, "isPrimary": str(position == 0).lower(), "networkInterfaceId": match[2].replace("nat", "eni")}
        return f"<item>{''.join(f'<{name}>{value}</{name}>' for name, value in members.items())}</item>"

    gateway = ec2._nat_gateways[match[2]]
    items = "".join(item(*pair) for pair in enumerate(gateway.get("Addresses", [])))
    mode = "<availabilityMode>regional</availabilityMode>" if gateway.get("IsRegional") else ""
    return f"{match[1]}{mode}<natGatewayAddressSet>{items}</natGatewayAddressSet>"
