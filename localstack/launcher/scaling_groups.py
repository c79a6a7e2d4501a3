"""Auto Scaling groups with all their settings, attachments, metrics and notifications. No instance ever runs."""

import functools

from extend import wrap
from ministack.services import autoscaling, ec2
from ministack.services.cloudformation import provisioners
from query_forms import nested, typed, xml_of

LAUNCHES = ("LaunchConfigurationName", "LaunchTemplate", "MixedInstancesPolicy")

SETTINGS = """AvailabilityZoneDistribution AvailabilityZoneIds AvailabilityZoneImpairmentPolicy AvailabilityZones
    CapacityRebalance CapacityReservationSpecification Context DefaultCooldown DefaultInstanceWarmup DeletionProtection
    DesiredCapacity DesiredCapacityType HealthCheckGracePeriod HealthCheckType InstanceLifecyclePolicy
    InstanceMaintenancePolicy MaxInstanceLifetime MaxSize MinSize NewInstancesProtectedFromScaleIn PlacementGroup
    ServiceLinkedRoleARN TerminationPolicies VPCZoneIdentifier""".split()

# The values by which an update takes a setting away.
CLEARS = {
    "DefaultInstanceWarmup": -1,
    "InstanceMaintenancePolicy": {"MinHealthyPercentage": -1, "MaxHealthyPercentage": -1},
    "MaxInstanceLifetime": 0,
    "PlacementGroup": "",
}

KINDS_OF_SOURCE = {"LoadBalancerNames": "elb", "TargetGroupARNs": "elbv2"}

METRICS = [
    f"Group{name}"
    for name in """MinSize MaxSize DesiredCapacity InServiceInstances PendingInstances StandbyInstances
    TerminatingInstances TotalInstances InServiceCapacity PendingCapacity StandbyCapacity TerminatingCapacity
    TotalCapacity""".split()
]


def complete_them() -> None:
    changes = {
        "UpdateAutoScalingGroup": _update,
        "EnableMetricsCollection": _enable_metrics,
        "DisableMetricsCollection": _disable_metrics,
        "PutNotificationConfiguration": _notify,
        "DeleteNotificationConfiguration": lambda group, given: _notify(group, {**given, "NotificationTypes": []}),
    }
    for noun in ("LoadBalancers", "LoadBalancerTargetGroups", "TrafficSources"):
        changes.update({f"Attach{noun}": _attach, f"Detach{noun}": _detach})
    autoscaling._ACTION_MAP.update(
        {action: functools.partial(_on_group, change) for action, change in changes.items()},
        DescribeAutoScalingGroups=_describe,
        DescribeLifecycleHooks=_describe_hooks,
        DescribeNotificationConfigurations=_describe_notifications,
    )

    @wrap(autoscaling._ACTION_MAP, "CreateAutoScalingGroup")
    def _(create, parameters):
        answer, given = create(parameters), nested(parameters)
        if answer[0] < 300:
            _fill_in(autoscaling._asgs[given["AutoScalingGroupName"]], given)
        return answer

    handlers = provisioners._RESOURCE_HANDLERS["AWS::AutoScaling::AutoScalingGroup"]
    wrap(handlers, "create")(lambda create, key, new, *rest: _deployed(create(key, new, *rest), new))
    wrap(handlers, "update")(lambda update, id, old, new, *rest: _deployed(update(id, old, new, *rest), new))


def _answer(parameters: dict, result: dict):
    action = autoscaling._p(parameters, "Action")
    return autoscaling._xml(200, f"{action}Response", xml_of({f"{action}Result": result}))


def _on_group(change, parameters: dict):
    given = nested(parameters)
    if not (group := autoscaling._asgs.get(given.get("AutoScalingGroupName"))):
        return autoscaling._error("ValidationError", "AutoScalingGroup name not found")
    change(group, given)
    return _answer(parameters, {})


def _fill_in(group: dict, given: dict) -> None:
    group.update(HealthCheckGracePeriod=0, TrafficSources=[], EnabledMetrics=[], _notifications={})
    _update(group, given)
    _attach(group, given)
    name = group["AutoScalingGroupName"]
    for hook in given.get("LifecycleHookSpecificationList") or []:
        autoscaling._hooks[f"{name}/{hook['LifecycleHookName']}"] = autoscaling._hook_record(name, hook["LifecycleHookName"], hook)


def _deployed(result, properties: dict):
    group, given = autoscaling._asgs[result[0]], typed(properties)
    _fill_in(group, {**given, "VPCZoneIdentifier": group["VPCZoneIdentifier"]})
    for collection in given.get("MetricsCollection", []):
        _enable_metrics(group, collection)
    for notification in filter(None, [given.get("NotificationConfiguration"), *given.get("NotificationConfigurations", [])]):
        _notify(group, notification)
    return result


def _with_both_names(template: dict) -> dict:
    for known in ec2._launch_templates.values():
        names = {name: known[name] for name in ("LaunchTemplateId", "LaunchTemplateName")}
        if any(template.get(name) == value for name, value in names.items()):
            return {"Version": "$Default", **template, **names}
    return {"Version": "$Default", **template}


def _update(group: dict, given: dict) -> None:
    group.update({name: None if value == CLEARS.get(name) else value for name, value in given.items() if name in SETTINGS})
    subnets = [ec2._subnets.get(name.strip()) for name in (group["VPCZoneIdentifier"] or "").split(",")]
    if all(subnets) and "AvailabilityZones" not in given:
        group["AvailabilityZones"] = sorted({subnet["AvailabilityZone"] for subnet in subnets})
    if any(name in given for name in LAUNCHES):
        group.update({name: given.get(name) for name in LAUNCHES})
        group["LaunchTemplate"] = group["LaunchTemplate"] and _with_both_names(group["LaunchTemplate"])
    group["DesiredCapacity"] = min(max(group["DesiredCapacity"], group["MinSize"]), group["MaxSize"])
    autoscaling._reconcile_instances(group)


def _sources_in(given: dict) -> list[dict]:
    named = [{"Identifier": name, "Type": kind} for key, kind in KINDS_OF_SOURCE.items() for name in given.get(key) or []]
    return [*named, *(given.get("TrafficSources") or [])]


def _detach(group: dict, given: dict) -> None:
    gone = [source["Identifier"] for source in _sources_in(given)]
    group["TrafficSources"] = [source for source in group["TrafficSources"] if source["Identifier"] not in gone]


def _attach(group: dict, given: dict) -> None:
    _detach(group, given)
    group["TrafficSources"] += _sources_in(given)


def _disable_metrics(group: dict, given: dict) -> None:
    gone = given.get("Metrics") or METRICS
    group["EnabledMetrics"] = [enabled for enabled in group["EnabledMetrics"] if enabled["Metric"] not in gone]


def _enable_metrics(group: dict, given: dict) -> None:
    _disable_metrics(group, given)
    group["EnabledMetrics"] += [{"Metric": name, "Granularity": "1Minute"} for name in given.get("Metrics") or METRICS]


def _notify(group: dict, given: dict) -> None:
    group["_notifications"][given["TopicARN"]] = given.get("NotificationTypes", [])


def _groups_named(parameters: dict) -> list[dict]:
    names = nested(parameters).get("AutoScalingGroupNames")
    return [group for name, group in autoscaling._asgs.items() if not names or name in names]


def _describe(parameters: dict):
    def spelled(group: dict) -> dict:
        members = {name: value for name, value in group.items() if name[0] != "_" and value not in ("", {})}
        for key, kind in KINDS_OF_SOURCE.items():
            members[key] = [source["Identifier"] for source in group["TrafficSources"] if source.get("Type") == kind]
        return members

    return _answer(parameters, {"AutoScalingGroups": list(map(spelled, _groups_named(parameters)))})


def _describe_hooks(parameters: dict):
    name = autoscaling._p(parameters, "AutoScalingGroupName")
    hooks = [hook for hook in autoscaling._hooks.values() if hook["AutoScalingGroupName"] == name]
    return _answer(parameters, {"LifecycleHooks": [{key: value or None for key, value in hook.items()} for hook in hooks]})


def _describe_notifications(parameters: dict):
    entries = [
        {"AutoScalingGroupName": group["AutoScalingGroupName"], "TopicARN": topic, "NotificationType": kind}
        for group in _groups_named(parameters)
        for topic, kinds in group["_notifications"].items()
        for kind in kinds
    ]
    return _answer(parameters, {"NotificationConfigurations": entries})
