"""S3's own KMS key, which CDK's asset bucket uses."""

from ministack.services import s3

KEY_HEADER = "x-amz-server-side-encryption-aws-kms-key-id"


def default_to_managed_key() -> None:
    """AWS encrypts with `aws/s3` when an upload asks for KMS and names no key. MiniStack refuses the upload."""
    resolve = s3._resolve_sse_write_headers
    s3._resolve_sse_write_headers = lambda headers, bucket: resolve({KEY_HEADER: "alias/aws/s3", **headers}, bucket)
