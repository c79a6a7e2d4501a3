"""What S3 gives a new bucket, and the settings that MiniStack has no route for."""

from xml.etree.ElementTree import Element, SubElement, fromstring, tostring

from extend import wrap
from ministack.services import s3

KEY_HEADER = "x-amz-server-side-encryption-aws-kms-key-id"

# Subresources that hold several configurations, each under an id, with the root element of their listing.
LISTINGS = {
    "analytics": "ListBucketAnalyticsConfigurationResult",
    "intelligent-tiering": "ListBucketIntelligentTieringConfigurationsOutput",
    "inventory": "ListInventoryConfigurationsResult",
    "metrics": "ListMetricsConfigurationsResult",
}

# Subresources that are one document, with what a new bucket has.
INITIAL = {
    "abac": b"<AbacStatus><Status>Disabled</Status></AbacStatus>",
    "default-storage-class": b"<DefaultStorageClassConfiguration><DefaultStorageClass>STANDARD</DefaultStorageClass>"
    b"</DefaultStorageClassConfiguration>",
}

# MiniStack takes a PUT or a DELETE of any other subresource for CreateBucket or DeleteBucket.
DELETABLE = set("cors encryption lifecycle ownershipControls policy publicAccessBlock replication tagging website".split())
WRITABLE = DELETABLE | set("accelerate acl logging notification object-lock requestPayment versioning".split())


def _xml(body: bytes):
    """The headers are new each time, since MiniStack adds the length to them."""
    return 200, {"Content-Type": "application/xml"}, body


def default_to_managed_key() -> None:
    """AWS encrypts with `aws/s3` when an upload asks for KMS and names no key. MiniStack refuses the upload."""
    resolve = s3._resolve_sse_write_headers
    s3._resolve_sse_write_headers = lambda headers, bucket: resolve({KEY_HEADER: "alias/aws/s3", **headers}, bucket)


def block_public_access() -> None:
    """MiniStack does this only when it also enforces IAM. It has AWS's default ownership and encryption."""
    s3._new_bucket_public_access_block = lambda: {"_public_access_block": s3._NEW_BUCKET_PUBLIC_ACCESS_BLOCK}


def route_subresources() -> None:
    @wrap(s3, "_dispatch")
    def dispatch(original, method, name, key, headers, body, query):
        named = {part for part in query if not part.lower().startswith("x-")}
        if key or not name or not named:
            return original(method, name, key, headers, body, query)
        if name not in s3._buckets:
            return s3._no_such_bucket(name)
        if kind := next(iter(named & LISTINGS.keys()), None):
            return _configuration(method, s3._buckets[name], kind, s3._qp(query, "id"), body)
        if (kind := next(iter(named & INITIAL.keys()), None)) and method in ("GET", "PUT"):
            return _document(method, s3._buckets[name], kind, body)
        if named & {"metadataConfiguration", "metadataTable"}:
            return _metadata(method, s3._buckets[name], body)
        if "requestPayment" in named and method == "GET":
            return s3._get_bucket_request_payment(name)
        if method in ("PUT", "DELETE") and not named & (WRITABLE if method == "PUT" else DELETABLE):
            return s3._error("NotImplemented", f"The local cloud has no {method} ?{min(named)}.", 501, f"/{name}")
        return original(method, name, key, headers, body, query)


def _configuration(method: str, bucket: dict, kind: str, name: str, body: bytes):
    stored = bucket.setdefault(f"_{kind}", {})
    if method == "PUT":
        stored[name] = body
        return 204, {}, b""
    if method == "GET" and not name:
        listing = Element(LISTINGS[kind])
        SubElement(listing, "IsTruncated").text = "false"
        listing.extend(_without_namespace(fromstring(document)) for document in stored.values())
        return _xml(s3._xml_body(listing))
    if name not in stored:
        return s3._error("NoSuchConfiguration", "The specified configuration does not exist.", 404)
    if method == "DELETE":
        del stored[name]
        return 204, {}, b""
    return _xml(stored[name])


def _without_namespace(root: Element) -> Element:
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def _metadata(method: str, bucket: dict, body: bytes):
    """Either version of S3 Metadata, as the second version's call shows it. No table is made."""
    if method == "POST":
        given = _without_namespace(fromstring(body))
        result = Element("MetadataConfigurationResult")
        owner = "aws" if given.find("S3TablesDestination") is None else "customer"
        SubElement(SubElement(result, "DestinationResult"), "TableBucketType").text = owner
        for table in (member for member in given if member.tag.endswith("TableConfiguration")):
            SubElement(result, f"{table.tag}Result").extend(table)
        bucket["_metadata"] = tostring(result)
        return 200, {}, b""
    if method == "DELETE":
        bucket.pop("_metadata", None)
        return 204, {}, b""
    if "_metadata" not in bucket:
        return s3._error("MetadataConfigurationNotFound", "The metadata configuration was not found", 404)
    return _xml(b"<GetBucketMetadataConfigurationResult>%s</GetBucketMetadataConfigurationResult>" % bucket["_metadata"])


def _document(method: str, bucket: dict, kind: str, body: bytes):
    if method == "PUT":
        bucket[f"_{kind}"] = body
        return 200, {}, b""
    return _xml(bucket.get(f"_{kind}", INITIAL[kind]))
