"""Spares DynamoDB's queries most of their time. MiniStack parses a key condition anew for each item of a partition."""

import functools
import re

from extend import wrap
from ministack.services import dynamodb

# The partition's key, and then optionally a sort key with one bound or both.
PLAIN = re.compile(r"\w+ = :\w+(?: AND (\w+) (?:BETWEEN (:\w+) AND (:\w+)|>= (:\w+)|<= (:\w+)))?")


@functools.lru_cache
def _parse(expression: str):
    plain = PLAIN.fullmatch(expression)
    is_valid = plain and not dynamodb._check_reserved_keyword_usage(dynamodb._tokenize(expression))
    if not is_valid:
        return None
    sort_key, low, high, only_low, only_high = plain.groups()
    return sort_key, low or only_low, high or only_high


def parse_them_once() -> None:
    @wrap(dynamodb, "_evaluate_condition")
    def evaluate(original, expression, item, values, names, slot="ConditionExpression"):
        if slot == "KeyConditionExpression" and (parsed := _parse(expression)):
            sort_key, low, high = parsed
            # Only the items of the right partition come here.
            if not sort_key:
                return True
            if "S" in item[sort_key]:
                key = item[sort_key]["S"]
                return (not low or values[low]["S"] <= key) and (not high or key <= values[high]["S"])
        return original(expression, item, values, names, slot)
