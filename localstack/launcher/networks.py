"""Routes to any destination and target, the parts of security group rules that MiniStack drops, a filter, and tenancy."""

from itertools import count, takewhile

from extend import among, wrap
from ministack.services import ec2

DESTINATIONS = ("DestinationCidrBlock", "DestinationIpv6CidrBlock", "DestinationPrefixListId")
TARGETS = [name for name, _ in ec2._ROUTE_MEMBERS if name not in DESTINATIONS]
PEERS = {"IpRanges": "CidrIp", "Ipv6Ranges": "CidrIpv6", "PrefixListIds": "PrefixListId", "UserIdGroupPairs": "GroupId"}


def done(request: dict):
    return ec2._xml(200, f"{ec2._p(request, 'Action')}Response", "<return>true</return>")


def keep_whole_routes() -> None:
    """MiniStack knows only IPv4 destinations and a few targets, and lets two routes share a destination."""
    ec2._ACTION_MAP.update(CreateRoute=_change_route, ReplaceRoute=_change_route, DeleteRoute=_change_route)


def _change_route(request: dict):
    def given(names) -> dict:
        return {name: value for name in names if (value := ec2._p(request, name))}

    action, table_id, destination = ec2._p(request, "Action"), ec2._p(request, "RouteTableId"), given(DESTINATIONS)
    table = ec2._route_tables.get(table_id)
    if not table:
        return ec2._error("InvalidRouteTableID.NotFound", f"The route table '{table_id}' does not exist", 400)
    if len(destination) != 1:
        return ec2._error("MissingParameter", f"The request must contain one of {', '.join(DESTINATIONS)}", 400)
    others = [route for route in table["Routes"] if not destination.items() <= route.items()]
    exists, [name] = len(others) < len(table["Routes"]), destination.values()
    if exists and action == "CreateRoute":
        return ec2._error("RouteAlreadyExists", f"The route identified by {name} already exists.", 400)
    if not exists and action != "CreateRoute":
        return ec2._error("InvalidRoute.NotFound", f"no route with destination {name} in route table {table_id}", 400)
    route = {**destination, **(given(TARGETS) or {"GatewayId": "local"}), "State": "active", "Origin": "CreateRoute"}
    table["Routes"] = others if action == "DeleteRoute" else [*others, route]
    return done(request)


def let_tenancy_change() -> None:
    def modify(request: dict):
        vpc_id = ec2._p(request, "VpcId")
        if vpc_id not in ec2._vpcs:
            return ec2._error("InvalidVpcID.NotFound", f"The vpc ID '{vpc_id}' does not exist", 400)
        if ec2._p(request, "InstanceTenancy") != "default":
            return ec2._error("InvalidParameterValue", "The tenancy can only be changed to default", 400)
        ec2._vpcs[vpc_id]["InstanceTenancy"] = "default"
        return done(request)

    ec2._ACTION_MAP["ModifyVpcTenancy"] = modify


def numbered(request: dict, prefix: str, member: str):
    """The prefixes of a list's items, for as long as they have this member."""
    return takewhile(lambda item: ec2._p(request, f"{item}.{member}"), (f"{prefix}.{n}" for n in count(1)))


def filter_groups_by_id() -> None:
    @wrap(ec2._ACTION_MAP, "DescribeSecurityGroups")
    def describe(original, request):
        ids = ec2._parse_filters(request).get("group-id")
        return (among(original, "_security_groups", ids) if ids else original)(request)


def keep_whole_rules() -> None:
    @wrap(ec2, "_parse_ip_permissions")
    def with_prefix_lists(original, request, prefix):
        rules = original(request, prefix)
        for position, rule in enumerate(rules, 1):
            # EC2 ignores the ports of a rule for all protocols. Terraform sends 0 when it revokes the default egress.
            if rule["IpProtocol"] == "-1":
                rule.pop("FromPort", None)
                rule.pop("ToPort", None)
            for item in numbered(request, f"{prefix}.{position}.PrefixListIds", "PrefixListId"):
                members = {name: ec2._p(request, f"{item}.{name}") for name in ("PrefixListId", "Description")}
                rule["PrefixListIds"].append({name: value for name, value in members.items() if value})
        return rules

    @wrap(ec2, "_sg_rule_xml")
    def naming_prefix_list(original, group_id, rule, is_egress=False):
        names = "".join(f"<prefixListId>{it['PrefixListId']}</prefixListId>" for it in rule.get("PrefixListIds", []))
        return original(group_id, rule, is_egress).replace("<item>", f"<item>{names}", 1)

    @wrap(ec2._ACTION_MAP, "ModifySecurityGroupRules")
    def replace_whole(original, request):
        for item in numbered(request, "SecurityGroupRule", "SecurityGroupRuleId"):
            rule = f"{item}.SecurityGroupRule"
            request.setdefault(f"{rule}.Description", [""])
            if group := request.get(f"{rule}.ReferencedGroupId"):
                request[f"{rule}.ReferencedGroupInfo.GroupId"] = group
        return original(request)

    ec2._ACTION_MAP.update(
        UpdateSecurityGroupRuleDescriptionsIngress=lambda request: _describe_rules(request, "IpPermissions"),
        UpdateSecurityGroupRuleDescriptionsEgress=lambda request: _describe_rules(request, "IpPermissionsEgress"),
    )


def _peers_of(rule: dict):
    """Each peer of a rule, with what tells it from the group's other peers."""
    ports = (rule["IpProtocol"], rule.get("FromPort", -1), rule.get("ToPort", -1))
    return [((*ports, peer.get(key)), peer) for kind, key in PEERS.items() for peer in rule.get(kind, [])]


def _describe_rules(request: dict, side: str):
    """Sets the descriptions of the rules that are named by id or by content. One that is left out is cleared."""
    group_id = ec2._p(request, "GroupId")
    if group_id not in ec2._security_groups:
        return ec2._error("InvalidGroup.NotFound", f"The security group '{group_id}' does not exist", 400)
    wanted = {
        ec2._p(request, f"{item}.SecurityGroupRuleId"): ec2._p(request, f"{item}.Description")
        for item in numbered(request, "SecurityGroupRuleDescription", "SecurityGroupRuleId")
    }
    for rule in ec2._parse_ip_permissions(request, "IpPermissions"):
        wanted.update({key: peer.get("Description", "") for key, peer in _peers_of(rule)})
    for rule in ec2._security_groups[group_id][side]:
        rule_id = ec2._sg_rule_id(group_id, side == "IpPermissionsEgress", rule)
        for key, peer in _peers_of(rule):
            if (description := wanted.get(rule_id, wanted.get(key))) is not None:
                rule.pop("Description", None)
                peer["Description"] = description
    return done(request)
