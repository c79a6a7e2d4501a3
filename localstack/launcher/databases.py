"""RDS as records alone: the settings that MiniStack drops, its queue of pending changes, and roles."""

import functools

from extend import wrap
from ministack.services import rds
from ministack.services.cloudformation import provisioners
from query_forms import nested, typed, with_members, xml_of

# What a call or a template calls a setting, and what an answer does.
RENAMED = {
    "DBClusterParameterGroupName": "DBClusterParameterGroup",
    "DBPortNumber": "Port",
    "EnableCloudwatchLogsExports": "EnabledCloudwatchLogsExports",
    "EnableGlobalWriteForwarding": "GlobalWriteForwardingRequested",
    "EnableHttpEndpoint": "HttpEndpointEnabled",
    "EnableIAMDatabaseAuthentication": "IAMDatabaseAuthenticationEnabled",
    "EnableInternetAccessGateway": "InternetAccessGatewayEnabled",
    "EnablePerformanceInsights": "PerformanceInsightsEnabled",
    "EnableVPCNetworking": "VPCNetworkingEnabled",
    "PerformanceInsightsKmsKeyId": "PerformanceInsightsKMSKeyId",
    "ScalingConfiguration": "ScalingConfigurationInfo",
    "VPCSecurityGroups": "VpcSecurityGroupIds",
}

# These wait for the maintenance window, which never comes here, unless a call says ApplyImmediately.
QUEUED = """AllocatedStorage BackupRetentionPeriod CACertificateIdentifier DBInstanceClass DedicatedLogVolume Engine
    EngineVersion IAMDatabaseAuthenticationEnabled Iops LicenseModel MultiAZ ProcessorFeatures StorageThroughput
    StorageType""".split()

SETTINGS = QUEUED + """AssociatedRoles AutoMinorVersionUpgrade BacktrackWindow CopyTagsToSnapshot DatabaseInsightsMode
    DBClusterInstanceClass DBClusterParameterGroup DeletionProtection EnabledCloudwatchLogsExports EngineLifecycleSupport
    GlobalWriteForwardingRequested HttpEndpointEnabled KmsKeyId MaxAllocatedStorage MonitoringInterval MonitoringRoleArn
    NetworkType PerformanceInsightsEnabled PerformanceInsightsKMSKeyId PerformanceInsightsRetentionPeriod Port
    PreferredBackupWindow PreferredMaintenanceWindow PromotionTier PubliclyAccessible ReplicaMode ScalingConfigurationInfo
    ServerlessV2ScalingConfiguration InternetAccessGatewayEnabled ReplicationSourceIdentifier TdeCredentialArn
    VPCNetworkingEnabled""".split()

DOMAIN = {
    "Domain": "Domain",
    "DomainAuthSecretArn": "AuthSecretArn",
    "DomainDnsIps": "DnsIps",
    "DomainFqdn": "FQDN",
    "DomainIAMRoleName": "IAMRoleName",
    "DomainOu": "OU",
}

# What only an answer has, beside the settings.
DERIVED = """AdditionalStorageVolumes DBInstanceAutomatedBackupsReplications DomainMemberships LocalWriteForwardingStatus
    MasterUserSecret PendingModifiedValues""".split()

KINDS = {"DBInstance": (rds._resolve_instance, "DBInstanceNotFound"), "DBCluster": (rds._resolve_cluster, "DBClusterNotFoundFault")}


def keep_them_as_records() -> None:
    # With Docker's client installed, MiniStack would start a real server for each database.
    rds._get_docker = lambda: None
    rds._ACTION_MAP["DescribeBlueGreenDeployments"] = lambda _: _answer("DescribeBlueGreenDeployments", "<BlueGreenDeployments/>")
    rds._ACTION_MAP["PromoteReadReplicaDBCluster"] = _promote_cluster
    rds._ACTION_MAP["StartDBInstanceAutomatedBackupsReplication"] = _replicate_backups
    for kind, store in (("DBSnapshot", "_snapshots"), ("DBClusterSnapshot", "_db_cluster_snapshots")):
        for action in (f"Describe{kind}Attributes", f"Modify{kind}Attribute"):
            rds._ACTION_MAP[action] = functools.partial(_share, action, kind, store)
    for action, handle in list(rds._ACTION_MAP.items()):
        rds._ACTION_MAP[action] = functools.partial(_in_lower_case, handle)
    for kind, spell in (("DBInstance", "_instance_xml"), ("DBCluster", "_cluster_xml")):
        wrap(rds, spell)(functools.partial(_whole_xml, kind))
        wrap(rds._ACTION_MAP, f"Create{kind}")(functools.partial(_create, kind))
        wrap(rds._ACTION_MAP, f"Modify{kind}")(functools.partial(_modify, kind))
        rds._ACTION_MAP[f"AddRoleTo{kind}"] = functools.partial(_change_role, kind, True)
        rds._ACTION_MAP[f"RemoveRoleFrom{kind}"] = functools.partial(_change_role, kind, False)
    for kind in (*KINDS, "DBSubnetGroup"):
        handlers = provisioners._RESOURCE_HANDLERS[f"AWS::RDS::{kind}"]
        wrap(handlers, "create")(functools.partial(_deploy, kind, 1))
        wrap(handlers, "update")(functools.partial(_deploy, kind, 2))


def _answer(action: str, result: str = ""):
    return rds._xml(200, f"{action}Response", f"<{action}Result>{result}</{action}Result>")


def _share(action: str, kind: str, store: str, parameters: dict):
    """Says who may restore a snapshot, after any change that the call asks for."""
    name = rds._p(parameters, f"{kind}Identifier")
    if not (snapshot := getattr(rds, store).get(name)):
        return rds._error("DBSnapshotNotFound" if kind == "DBSnapshot" else f"{kind}NotFoundFault", f"{name} not found.", 404)
    added, removed = ({rds._p(parameters, key) for key in parameters if key.startswith(f"ValuesTo{verb}.")} for verb in ("Add", "Remove"))
    snapshot["_restorers"] = sorted({*snapshot.get("_restorers", []), *added} - removed)
    attributes = [{"AttributeName": "restore", "AttributeValues": snapshot["_restorers"]}]
    result = {f"{kind}AttributesResult": {f"{kind}Identifier": name, f"{kind}Attributes": attributes}}
    return _answer(action, xml_of(result, {f"{kind}Attributes": f"{kind}Attribute", "AttributeValues": "AttributeValue"}))


def _lowered(values: dict) -> dict:
    names = ("DBInstanceIdentifier", "DBClusterIdentifier", "DBSubnetGroupName")
    return {**values, **{name: rds._p(values, name).lower() for name in names if name in values}}


def _in_lower_case(handle, parameters: dict):
    return handle(_lowered(parameters))


def _whole_xml(kind: str, spell, record: dict) -> str:
    members = {name: record[name] for name in (*SETTINGS, *DERIVED) if name in record}
    items = {"AssociatedRoles": f"{kind}Role", "DomainMemberships": "DomainMembership", "ProcessorFeatures": "ProcessorFeature"}
    items["DBInstanceAutomatedBackupsReplications"] = "DBInstanceAutomatedBackupsReplication"
    return with_members(spell(record), members, items)


def _renamed(given: dict) -> dict:
    return {RENAMED.get(name, name): value for name, value in given.items()}


def _apply(record: dict, values: dict) -> None:
    record.update({name: value for name, value in values.items() if name in SETTINGS})
    if "Port" in values and isinstance(record["Endpoint"], dict):
        record["Endpoint"] = {**record["Endpoint"], "Port": values["Port"]}
    if record.get("MaxAllocatedStorage") == record["AllocatedStorage"]:
        del record["MaxAllocatedStorage"]
    if groups := values.get("VpcSecurityGroupIds"):
        record["VpcSecurityGroups"] = [{"VpcSecurityGroupId": group, "Status": "active"} for group in groups]
    if name := values.get("DBParameterGroupName"):
        record["DBParameterGroups"] = [{"DBParameterGroupName": name, "ParameterApplyStatus": "pending-reboot"}]
    if (name := values.get("DBSubnetGroupName")) and isinstance(record.get("DBSubnetGroup"), dict):
        record["DBSubnetGroup"] = {**record["DBSubnetGroup"], "DBSubnetGroupName": name}
    if name := values.get("OptionGroupName"):
        record["OptionGroupMemberships"] = [{"OptionGroupName": name, "Status": "in-sync"}]
    if not record.get("PerformanceInsightsEnabled") and "PerformanceInsightsEnabled" in values:
        record["PerformanceInsightsKMSKeyId"] = None
    if "ManageMasterUserPassword" in values:
        _manage_password(record, values)
    if volumes := values.get("AdditionalStorageVolumes"):
        by_name = {volume["VolumeName"]: volume for volume in record.get("AdditionalStorageVolumes", [])}
        by_name.update({volume["VolumeName"]: {**by_name.get(volume["VolumeName"], {}), **volume} for volume in volumes})
        record["AdditionalStorageVolumes"] = [volume for volume in by_name.values() if not volume.get("SetForDelete")]
    if "Domain" in values or "DomainFqdn" in values:
        record["DomainMemberships"] = [{"Status": "joined", **{to: values.get(name) for name, to in DOMAIN.items()}}]
    if "EnableLocalWriteForwarding" in values:
        record["LocalWriteForwardingStatus"] = "enabled" if values["EnableLocalWriteForwarding"] else "disabled"
    if logs := values.get("CloudwatchLogsExportConfiguration"):
        enabled = {*record.get("EnabledCloudwatchLogsExports", []), *logs.get("EnableLogTypes", [])}
        record["EnabledCloudwatchLogsExports"] = sorted(enabled - set(logs.get("DisableLogTypes", [])))


def _manage_password(record: dict, values: dict) -> None:
    if not values["ManageMasterUserPassword"]:
        record["MasterUserSecret"] = None
    elif not record.get("MasterUserSecret"):
        place = f"{rds.get_region()}:{rds.get_account_id()}"
        record["MasterUserSecret"] = {
            "SecretArn": rds.secretsmanager.create_secret_in_process(f"rds!db-{rds.new_uuid()}", "{}"),
            "SecretStatus": "active",
            "KmsKeyId": values.get("MasterUserSecretKmsKeyId", f"arn:aws:kms:{place}:key/aws-secretsmanager-default"),
        }


def _promote_cluster(parameters: dict):
    if not (record := rds._resolve_cluster(name := rds._p(parameters, "DBClusterIdentifier"))):
        return rds._error("DBClusterNotFoundFault", f"DBCluster {name} not found.", 404)
    record["ReplicationSourceIdentifier"] = None
    return _answer("PromoteReadReplicaDBCluster", f"<DBCluster>{rds._cluster_xml(record)}</DBCluster>")


def _replicate_backups(parameters: dict):
    """The call is made in the region that gets the copies."""
    source = rds._p(parameters, "SourceDBInstanceArn")
    *_, region, account, _, name = source.split(":")
    if not (record := rds._instances.get_scoped(account, region, name)):
        return rds._error("DBInstanceNotFound", f"DBInstance {source} not found.", 404)
    copy = {"DBInstanceAutomatedBackupsArn": f"arn:aws:rds:{rds.get_region()}:{account}:auto-backup:ab-{name}"}
    record["DBInstanceAutomatedBackupsReplications"] = [copy]
    return _answer("StartDBInstanceAutomatedBackupsReplication")


def _create(kind: str, create, parameters: dict):
    answer = create(parameters)
    if answer[0] < 300:
        values = _renamed(nested(parameters))
        _apply(KINDS[kind][0](values[f"{kind}Identifier"].lower()), values)
    return answer


def _modify(kind: str, modify, parameters: dict):
    values = _renamed(nested(parameters))
    record = KINDS[kind][0](values.get(f"{kind}Identifier", "").lower())
    if record and "stopped" in (record.get("DBInstanceStatus"), record.get("Status")):
        code = "InvalidDBInstanceState" if kind == "DBInstance" else "InvalidDBClusterStateFault"
        return rds._error(code, "A stopped database cannot be modified.", 400)
    if record:
        # From one number of days to another needs no restart, and so does not wait.
        keeps_backups = values.get("BackupRetentionPeriod") and record["BackupRetentionPeriod"]
        waits = [name for name in QUEUED if name in values and not (name == "BackupRetentionPeriod" and keeps_backups)]
        earlier = {name: value for name, value in record.get("PendingModifiedValues", {}).items() if name not in values}
        queue = {**earlier, **{name: values.pop(name) for name in waits}}
        if values.get("ApplyImmediately"):
            values, queue = {**queue, **values}, {}
        _apply(record, values)
        record["PendingModifiedValues"] = {name: value for name, value in queue.items() if value != record.get(name)}
    return modify({name: value for name, value in parameters.items() if name == f"{kind}Identifier" or "Password" in name})


def _change_role(kind: str, is_added: bool, parameters: dict):
    values = nested(parameters)
    find, not_found = KINDS[kind]
    if not (record := find(values[f"{kind}Identifier"].lower())):
        return rds._error(not_found, f"{kind} {values[f'{kind}Identifier']} not found.", 404)
    role = {"RoleArn": values["RoleArn"], "FeatureName": values.get("FeatureName")}
    others = [other for other in record.get("AssociatedRoles", []) if other["RoleArn"] != role["RoleArn"]]
    record["AssociatedRoles"] = [*others, {**role, "Status": "ACTIVE"}] if is_added else others
    return _answer(rds._p(parameters, "Action"))


def _deploy(kind: str, position_of_properties: int, step, *args):
    args = [_lowered(arg) if isinstance(arg, dict) else arg for arg in args]
    name, attributes = step(*args)
    if kind in KINDS:
        record, properties = KINDS[kind][0](name), args[position_of_properties]
        _apply(record, _renamed(typed(properties)))
        earlier = args[1] if position_of_properties == 2 else {}
        provisioners._rds_sync_tags(record[f"{kind}Arn"], earlier, properties, f"AWS::RDS::{kind}")
    return name, attributes
