"""In the query protocol a setting is cleared by sending it blank, as in `Description=`. MiniStack drops those."""

import functools
from urllib.parse import parse_qs

from ministack.services import ec2, iam, sns


def keep_them() -> None:
    for service in (ec2, iam, sns):
        service.parse_qs = functools.partial(parse_qs, keep_blank_values=True)
