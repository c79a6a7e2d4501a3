"""What IAM says of the root user, server certificates, and two of AWS's own policies that controls ask about."""

import base64
import json
import re
from datetime import datetime
from xml.sax.saxutils import escape

from extend import wrap
from ministack.core.responses import AccountScopedDict, get_account_id
from ministack.services import iam

POLICIES = {"AWSSupportAccess": "support:*", "AWSCloudShellFullAccess": "cloudshell:*"}

_certificates = AccountScopedDict()


def add_them() -> None:
    iam._IAM_HANDLERS.update(
        UploadServerCertificate=_upload,
        ListServerCertificates=_list,
        ListServerCertificateTags=_list_tags,
        DeleteServerCertificate=_delete,
    )
    wrap(iam._IAM_HANDLERS, "GetAccountSummary")(_root_has_only_a_password)
    for name, action in POLICIES.items():
        document = {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": action, "Resource": "*"}]}
        record = iam._make_aws_managed_record(name, json.dumps(document))
        iam._aws_managed_policies.setdefault(record["Arn"], record)


def _root_has_only_a_password(original, request: dict):
    """MiniStack takes any user's MFA device for the root user's, to whom no call can give one."""
    status, headers, body = original(request)
    root = b"AccountMFAEnabled</key><value>0</value></entry><entry><key>AccountPasswordPresent</key><value>1"
    return status, headers, re.sub(rb"AccountMFAEnabled</key><value>\d", root, body)


def _elements(values: dict) -> str:
    return "".join(f"<{name}>{escape(value)}</{name}>" for name, value in values.items())


def _answer(operation: str, inner: str):
    return iam._xml(200, f"{operation}Response", f"<{operation}Result>{inner}</{operation}Result>")


def _end_of(pem: str) -> datetime:
    """A certificate's first two times are when it starts and ends. Before 2050 a year has two digits."""
    encoded = base64.b64decode(re.sub("-----.*?-----", "", pem))
    _start, end, *_ = re.findall(rb"(?:\x17\x0d|\x18\x0f)(\d{12,14})Z", encoded)
    return datetime.strptime(end.decode(), "%y%m%d%H%M%S" if len(end) == 12 else "%Y%m%d%H%M%S")


def _upload(request: dict):
    """The key is not kept."""
    name, path = iam._p(request, "ServerCertificateName"), iam._p(request, "Path") or "/"
    if name in _certificates:
        return iam._error(409, "EntityAlreadyExists", f"The Server Certificate with name {name} already exists.", ns="iam")
    try:
        expiration = _end_of(iam._p(request, "CertificateBody"))
    except ValueError:
        return iam._error(400, "MalformedCertificate", "Unable to parse certificate.", ns="iam")
    metadata = {
        "ServerCertificateName": name,
        "Path": path,
        "Arn": f"arn:aws:iam::{get_account_id()}:server-certificate{path}{name}",
        "UploadDate": iam._now(),
        "Expiration": expiration.strftime("%Y-%m-%dT%H:%M:%SZ"),
    }
    _certificates[name] = {"metadata": metadata, "tags": iam._extract_tags(request)}
    return _answer("UploadServerCertificate", f"<ServerCertificateMetadata>{_elements(metadata)}</ServerCertificateMetadata>")


def _members(name: str, values) -> str:
    return f"<{name}>{''.join(f'<member>{_elements(value)}</member>' for value in values)}</{name}>"


def _list(_request: dict):
    found = [certificate["metadata"] for certificate in _certificates.values()]
    return _answer("ListServerCertificates", _members("ServerCertificateMetadataList", found))


def _not_found(name: str):
    return iam._error(404, "NoSuchEntity", f"The Server Certificate with name {name} cannot be found.", ns="iam")


def _list_tags(request: dict):
    name = iam._p(request, "ServerCertificateName")
    if name not in _certificates:
        return _not_found(name)
    return _answer("ListServerCertificateTags", _members("Tags", _certificates[name]["tags"]))


def _delete(request: dict):
    name = iam._p(request, "ServerCertificateName")
    return iam._xml(200, "DeleteServerCertificateResponse", "") if _certificates.pop(name, None) else _not_found(name)
