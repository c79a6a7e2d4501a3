"""Ways to add to MiniStack's services."""

import functools
import json
import types


def wrap(owner, name: str):
    """Decorates `replacement(original, *args)`, which takes the place of a module's function or a table's entry."""
    members = owner if isinstance(owner, dict) else vars(owner)

    def install(replacement):
        members[name] = functools.partial(replacement, members[name])

    return install


def among(function, store: str, keys: list[str]):
    """The same function, for which a store of its module holds only these keys."""
    whole = function.__globals__[store]
    part = {key: whole[key] for key in keys if key in whole}
    return types.FunctionType(function.__code__, {**function.__globals__, store: part})


def json_service(actions: dict, otherwise):
    """A request handler that answers these actions of a JSON service, and passes the rest on."""

    async def handle(method, path, headers, body, query):
        action = actions.get(headers.get("x-amz-target", "").rpartition(".")[2])
        return action(json.loads(body or "{}")) if action else await otherwise(method, path, headers, body, query)

    return handle
