"""Cloud Control's identifiers and attributes, from the schemas that the build ships."""

import functools
import json
import os
import re
from pathlib import Path

from extend import wrap
from ministack.core.responses import get_account_id, get_region, new_uuid
from ministack.services import cloudcontrol

# The shipped schema names what Ref gives here, and the registry's own primaryIdentifier is this.
_IDENTIFIERS = {"AWS::AppSync::GraphQLApi": ["ApiId"]}


@functools.cache
def schema_of(type_name: str) -> dict | None:
    parts = re.fullmatch(r"(\w+)::(\w+)::\w+", type_name)
    file = parts and Path(os.environ["SETPOINT_SCHEMAS"], f"{parts[1]}-{parts[2]}.json")
    return json.loads(file.read_text()).get(type_name) if file and file.exists() else None


def identify_their_resources() -> None:
    """MiniStack guesses a resource's identifier from its properties' names, and gives it no attributes."""

    @wrap(cloudcontrol, "_create_resource")
    def create(original, request):
        name = request.get("TypeName", "")
        try:
            schema, model = schema_of(name), dict(json.loads(request["DesiredState"]))
        except (KeyError, TypeError, ValueError):
            return original(request)
        if not schema:
            return original(request)
        schema = schema | {"identifier": _IDENTIFIERS.get(name, schema["identifier"])}
        model = _completed(name, schema, model)
        identifier = "|".join(str(model[path]) for path in schema["identifier"])
        # Handlers run one at a time, so nothing else meets this stand-in.
        guess, cloudcontrol._extract_identifier = cloudcontrol._extract_identifier, lambda _: identifier
        try:
            return original({**request, "DesiredState": json.dumps(model)})
        finally:
            cloudcontrol._extract_identifier = guess


def _completed(name: str, schema: dict, model: dict) -> dict:
    """The model with a made-up value for each attribute, and for each part of its identifier that it lacks."""
    _, service, kind = name.lower().split("::")
    own_id = f"{kind}-{new_uuid()[:8]}"
    arn = f"arn:aws:{service}:{get_region()}:{get_account_id()}:{kind}/{own_id}"
    optional = schema["properties"].keys() - set(schema["identifier"])
    made_up = [path for path in schema["identifier"] + schema["attributes"] if path not in optional]
    return {path: arn if path.lower().endswith("arn") else own_id for path in made_up} | model
