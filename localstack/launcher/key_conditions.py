"""Spares DynamoDB's queries most of their time. MiniStack parses a key condition anew for each item of a partition."""

import functools
import re

from extend import wrap
from ministack.services import dynamodb

# The partition's key, and then optionally a sort key from one value to another.
PLAIN = re.compile(r"\w+ = :\w+(?: AND (\w+) BETWEEN (:\w+) AND (:\w+))?")


@functools.lru_cache
def _parse(expression: str):
    plain = PLAIN.fullmatch(expression)
    is_valid = plain and not dynamodb._check_reserved_keyword_usage(dynamodb._tokenize(expression))
    return plain.groups() if is_valid else None


def parse_them_once() -> None:
    @wrap(dynamodb, "_evaluate_condition")
    def evaluate(original, expression, item, values, names, slot="ConditionExpression"):
        if slot == "KeyConditionExpression" and (parsed := _parse(expression)):
            sort_key, low, high = parsed
            # Only the items of the right partition come here.
            if not sort_key:
                return True
            if "S" in item[sort_key]:
                return values[low]["S"] <= item[sort_key]["S"] <= values[high]["S"]
        return original(expression, item, values, names, slot)
