"""Makes STS GetCallerIdentity name a caller for every access key. The proxy asks it who is calling."""

import hashlib

from ministack import app
from ministack.core import iam_evaluator, lambda_runtime
from ministack.core.responses import get_account_id
from ministack.services import lambda_svc, sts


def _id_for(prefix: str, name: str) -> str:
    return prefix + hashlib.sha256(name.encode()).hexdigest()[:16].upper()


def name_users_after_keys() -> None:
    """The key `alice` is the user alice, where MiniStack would say root. An IAM user's key selects its account."""
    resolve = iam_evaluator.resolve_caller_identity
    select_account = app.set_request_account_id

    def resolve_or_name(key: str) -> dict:
        known = resolve(key)
        if known and (key.isdigit() or not iam_evaluator.is_root_access_key(key)):
            return known
        account = get_account_id()
        arn = f"arn:aws:iam::{account}:user/{key}"
        return {"accessKey": key, "accountId": account, "userArn": arn, "userId": _id_for("AIDA", arn), "session": None}

    iam_evaluator.resolve_caller_identity = resolve_or_name
    app.set_request_account_id = lambda key: select_account(app._request_account_scope(key))


def run_lambdas_as_their_roles() -> None:
    """MiniStack does this only when it also enforces IAM."""

    def credentials(config: dict) -> dict:
        role, name, arn = config["Role"], config["FunctionName"], config["FunctionArn"]
        key = _id_for("ASIA", arn + role)
        session = {
            "Arn": f"arn:aws:sts::{arn.split(':')[4]}:assumed-role/{role.split('/')[-1]}/{name}",
            "UserId": f"{sts._role_id(role)}:{name}",
            "SecretAccessKey": "local",
            "SessionToken": "local",
        }
        sts.register_session(key, session)
        return {"AWS_ACCESS_KEY_ID": key, "AWS_SECRET_ACCESS_KEY": "local", "AWS_SESSION_TOKEN": "local"}

    lambda_runtime.execution_credentials = lambda_svc.execution_credentials = credentials
