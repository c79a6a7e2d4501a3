"""Applies properties that MiniStack's CloudFormation accepts and then ignores, on create and on update."""

from xml.sax.saxutils import escape

from ministack.services import dynamodb, lambda_svc, s3, sns
from ministack.services.cloudformation import provisioners


def apply_them() -> None:
    _after("AWS::DynamoDB::Table", _finish_table)
    _after("AWS::DynamoDB::GlobalTable", _finish_table)
    _after("AWS::Lambda::Function", _finish_function)
    _after("AWS::Lambda::EventSourceMapping", _finish_mapping)
    _after("AWS::SNS::Subscription", _finish_subscription)
    provisioners._S3_BUCKET_CONFIGURATIONS += (
        ("BucketEncryption", _encryption, s3._put_bucket_encryption, s3._delete_bucket_encryption),
        ("LifecycleConfiguration", _lifecycle, s3._put_bucket_lifecycle, s3._delete_bucket_lifecycle),
        ("OwnershipControls", _ownership, s3._put_bucket_ownership_controls, s3._delete_bucket_ownership_controls),
        ("Tags", _tags, s3._put_bucket_tagging, s3._delete_bucket_tagging),
    )


def _after(resource_type: str, finish) -> None:
    def then_finish(step, position_of_properties: int):
        def run(*args):
            name, attributes = step(*args)
            finish(name, args[position_of_properties])
            return name, attributes

        return run

    handlers = provisioners._RESOURCE_HANDLERS[resource_type]
    handlers.update(create=then_finish(handlers["create"], 1), update=then_finish(handlers["update"], 2))


def _finish_table(name: str, properties: dict) -> None:
    if expiry := properties.get("TimeToLiveSpecification"):
        dynamodb._update_ttl({"TableName": name, "TimeToLiveSpecification": expiry})
    else:
        dynamodb._ttl_settings.pop(name, None)
    encryption = properties.get("SSESpecification", {})
    is_on = str(encryption.get("SSEEnabled")).lower() == "true"
    dynamodb._tables[name]["SSEDescription"] = dynamodb._sse_description_from_spec(is_on and {**encryption, "Enabled": True})
    replica = properties.get("Replicas", [properties])[0]
    recovery = replica.get("PointInTimeRecoverySpecification", {})
    dynamodb._update_continuous_backups({"TableName": name, "PointInTimeRecoverySpecification": recovery})


def _finish_function(name: str, properties: dict) -> None:
    reserved = properties.get("ReservedConcurrentExecutions")
    lambda_svc._functions[name]["concurrency"] = None if reserved is None else int(reserved)


def _finish_mapping(uuid: str, properties: dict) -> None:
    is_on = str(properties.get("Enabled", True)).lower() == "true"
    lambda_svc._esms[uuid].update(Enabled=is_on, State="Enabled" if is_on else "Disabled")


def _finish_subscription(arn: str, properties: dict) -> None:
    for subscription in sns._topics.get(properties["TopicArn"], {}).get("subscriptions", []):
        if subscription["arn"] == arn:
            subscription["attributes"].update({name: properties[name] for name in ("TopicArn", "Protocol", "Endpoint")})


def _xml(tag: str, value) -> str:
    """A list repeats its element, and None leaves it out."""
    if value is None:
        return ""
    if isinstance(value, list):
        return "".join(_xml(tag, item) for item in value)
    if isinstance(value, dict):
        return f"<{tag}>{''.join(_xml(*member) for member in value.items())}</{tag}>"
    return f"<{tag}>{str(value).lower() if isinstance(value, bool) else escape(str(value))}</{tag}>"


def _encryption(encryption: dict) -> bytes:
    rules = [
        {
            "ApplyServerSideEncryptionByDefault": rule.get("ServerSideEncryptionByDefault"),
            "BucketKeyEnabled": rule.get("BucketKeyEnabled"),
        }
        for rule in encryption["ServerSideEncryptionConfiguration"]
    ]
    return _xml("ServerSideEncryptionConfiguration", {"Rule": rules}).encode()


def _ownership(controls: dict) -> bytes:
    return _xml("OwnershipControls", {"Rule": controls["Rules"]}).encode()


def _tags(tags: list) -> bytes:
    return _xml("Tagging", {"TagSet": {"Tag": tags or None}}).encode()


def _lifecycle(lifecycle: dict) -> bytes:
    return _xml("LifecycleConfiguration", {"Rule": [_lifecycle_rule(rule) for rule in lifecycle["Rules"]]}).encode()


def _lifecycle_rule(rule: dict) -> dict:
    def renamed(source: dict, **names: str) -> dict | None:
        return {new: source[old] for new, old in names.items() if old in source} or None

    conditions = renamed(rule, Prefix="Prefix", Tag="TagFilters") or {}
    several = len(rule.get("TagFilters", [])) + ("Prefix" in rule) > 1
    return {
        "ID": rule.get("Id"),
        "Status": rule["Status"],
        "Filter": {"And": conditions} if several else conditions,
        "Expiration": renamed(
            rule, Days="ExpirationInDays", Date="ExpirationDate", ExpiredObjectDeleteMarker="ExpiredObjectDeleteMarker"
        ),
        "Transition": [
            renamed(transition, Days="TransitionInDays", Date="TransitionDate", StorageClass="StorageClass")
            for transition in rule.get("Transitions", [])
        ],
        "NoncurrentVersionExpiration": rule.get("NoncurrentVersionExpiration")
        or renamed(rule, NoncurrentDays="NoncurrentVersionExpirationInDays"),
        "AbortIncompleteMultipartUpload": rule.get("AbortIncompleteMultipartUpload"),
    }
