"""SQS encrypts a new queue unless told otherwise, and says so. Terraform takes silence for "not encrypted"."""

from extend import wrap
from ministack.services import sqs


def say_they_are_encrypted() -> None:
    @wrap(sqs._HANDLERS, "GetQueueAttributes")
    def with_encryption(original, request, url):
        answer = original(request, url)
        if "All" in (request.get("AttributeNames") or []):
            attributes = answer["Attributes"]
            attributes.setdefault("SqsManagedSseEnabled", "false" if attributes.get("KmsMasterKeyId") else "true")
        return answer
