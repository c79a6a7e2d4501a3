"""Lets Cloud Control list and read what was made through a service's own API, as it does on AWS."""

import importlib
import json

from extend import wrap
from generic_types import schema_of
from ministack.core.responses import json_response
from ministack.services import cloudcontrol, ec2, efs, opensearch

_DOMAIN = "AWS::OpenSearchService::Domain"


def _pairs(tags: dict) -> list[dict]:
    return [{"Key": key, "Value": value} for key, value in tags.items()]


def _stream(name: str, stream: dict) -> dict:
    encryption = {"EncryptionType": "KMS", "KeyId": stream.get("KeyId")}
    return {
        "Name": name,
        "Arn": stream["StreamARN"],
        "ShardCount": len(stream["shards"]),
        "StreamEncryption": encryption if stream["EncryptionType"] == "KMS" else None,
        "Tags": _pairs(stream["tags"]),
    }


def _file_system(name: str, record: dict) -> dict:
    backups = efs._backup_policies.get(name, {"Status": "DISABLED"})
    return {"Arn": record["FileSystemArn"], "BackupPolicy": backups, "FileSystemTags": record["Tags"]}


def _access_point(_: str, record: dict) -> dict:
    return {"Arn": record["AccessPointArn"], "AccessPointTags": record["Tags"]}


def _kubernetes_cluster(name: str, cluster: dict) -> dict:
    network = {key[0].upper() + key[1:]: value for key, value in cluster["resourcesVpcConfig"].items()}
    logs = [kind for one in cluster["logging"].get("clusterLogging", []) if one.get("enabled") for kind in one["types"]]
    return {
        "Name": name,
        "Arn": cluster["arn"],
        "Logging": {"ClusterLogging": {"EnabledTypes": [{"Type": kind} for kind in logs]}},
        "ResourcesVpcConfig": network,
        "RoleArn": cluster["roleArn"],
        "Tags": _pairs(cluster["tags"]),
        "Version": cluster["version"],
    }


def _replication_group(_: str, group: dict) -> dict:
    return {
        "AutomaticFailoverEnabled": group["AutomaticFailover"] == "enabled",
        "ReplicationGroupDescription": group["Description"],
    }


# By type: the service, its store, and the properties that a record there names otherwise.
_STORES = {
    "AWS::EC2::LaunchTemplate": ("ec2", "_launch_templates", lambda _, __: {}),
    "AWS::EC2::Volume": ("ec2", "_volumes", lambda name, _: {"Tags": ec2._tags.get(name)}),
    "AWS::EFS::AccessPoint": ("efs", "_access_points", _access_point),
    "AWS::EFS::FileSystem": ("efs", "_file_systems", _file_system),
    "AWS::EKS::Cluster": ("eks", "_clusters", _kubernetes_cluster),
    "AWS::ElastiCache::CacheCluster": ("elasticache", "_clusters", lambda name, _: {"ClusterName": name}),
    "AWS::ElastiCache::ReplicationGroup": ("elasticache", "_replication_groups", _replication_group),
    "AWS::Kinesis::Stream": ("kinesis", "_streams", _stream),
    _DOMAIN: ("opensearch", "_domains", lambda _, domain: {"Arn": domain["ARN"]}),
}


def _descriptions(type_name: str) -> dict[str, dict]:
    if type_name not in _STORES:
        return {}
    service, store, renamed = _STORES[type_name]
    schema = schema_of(type_name)
    names = {*schema["properties"], *(path.split(".")[0] for path in schema["attributes"])} - set(schema["writeOnly"])

    def described(identifier: str, record: dict) -> dict:
        model = {name: value for name, value in record.items() if name in names} | renamed(identifier, record)
        properties = {name: value for name, value in model.items() if value not in (None, "")}
        return {"Identifier": identifier, "Properties": json.dumps(properties)}

    records = getattr(importlib.import_module(f"ministack.services.{service}"), store)
    return {identifier: described(identifier, record) for identifier, record in records.items()}


def _with_more(answer: tuple, member: str, more: list[dict]) -> tuple:
    status, _, body = answer
    if status != 200 or not more:
        return answer
    listing = json.loads(body)
    return json_response(listing | {member: listing[member] + more})


def show_them_to_cloud_control() -> None:
    """Only reads reach the services. What Cloud Control writes stays in its own store."""

    @wrap(cloudcontrol, "_list_resources")
    def list_resources(original, request):
        return _with_more(original(request), "ResourceDescriptions", [*_descriptions(request.get("TypeName")).values()])

    @wrap(cloudcontrol, "_get_resource")
    def get_resource(original, request):
        answer, type_name = original(request), request.get("TypeName")
        found = answer[0] != 200 and _descriptions(type_name).get(request.get("Identifier"))
        return json_response({"TypeName": type_name, "ResourceDescription": found}) if found else answer

    @wrap(opensearch, "_list_domain_names")
    def list_domain_names(original, query):
        made = [one["Identifier"] for one in cloudcontrol._resources.values() if one["TypeName"] == _DOMAIN]
        return _with_more(original(query), "DomainNames", [{"DomainName": name} for name in made])
