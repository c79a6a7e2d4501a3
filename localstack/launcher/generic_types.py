"""CloudFormation's DescribeType, and Cloud Control identifiers and attributes, from the schemas that the build ships."""

import functools
import json
import os
import re
from pathlib import Path
from xml.sax.saxutils import escape

from extend import wrap
from ministack.core.responses import get_account_id, get_region, new_uuid
from ministack.services import cloudcontrol
from ministack.services.cloudformation import handlers, helpers


@functools.cache
def _schema_of(type_name: str) -> dict | None:
    parts = re.fullmatch(r"(\w+)::(\w+)::\w+", type_name)
    file = parts and Path(os.environ["SETPOINT_SCHEMAS"], f"{parts[1]}-{parts[2]}.json")
    return json.loads(file.read_text()).get(type_name) if file and file.exists() else None


def describe_them() -> None:
    handlers._ACTION_HANDLERS["DescribeType"] = _describe_type


def _describe_type(request: dict):
    name = helpers._p(request, "TypeName")
    if not (schema := _schema_of(name)):
        return helpers._error("TypeNotFoundException", f"The type '{name}' cannot be found.", 404)
    members = {
        "Type": "RESOURCE",
        "TypeName": name,
        "ProvisioningType": "FULLY_MUTABLE" if schema["identifier"] else "NON_PROVISIONABLE",
        "Schema": json.dumps(_published(name, schema)),
    }
    result = "".join(f"<{tag}>{escape(value)}</{tag}>" for tag, value in members.items())
    return helpers._xml(200, "DescribeTypeResponse", f"<DescribeTypeResult>{result}</DescribeTypeResult>")


def _published(name: str, schema: dict) -> dict:
    def pointers(paths) -> list[str]:
        return [f"/properties/{path.replace('.', '/')}" for path in paths]

    read_only = [path for path in schema["attributes"] if path not in schema["properties"]]
    attributes = {path.split(".")[0]: {"kind": "json"} for path in read_only}
    tags = schema.get("tags")
    return {
        "typeName": name,
        **_object({**attributes, **schema["properties"]}),
        "definitions": {definition: _object(fields) for definition, fields in schema["definitions"].items()},
        "primaryIdentifier": pointers(schema["identifier"]),
        "readOnlyProperties": pointers({*read_only, *(attributes.keys() - schema["properties"].keys())}),
        "createOnlyProperties": pointers(schema["createOnly"]),
        "tagging": {"taggable": True, "tagProperty": f"/properties/{tags}"} if tags else {"taggable": False},
    }


def _object(fields: dict) -> dict:
    required = [name for name, shape in fields.items() if shape.get("required")]
    return {"type": "object", "properties": {name: _node(shape) for name, shape in fields.items()}, "required": required}


def _node(shape: dict) -> dict:
    match shape["kind"]:
        case "object":
            return {"$ref": f"#/definitions/{shape['definition']}"}
        case "list":
            return {"type": "array", "items": _node(shape["of"])}
        case "map":
            return {"type": "object", "patternProperties": {".*": _node(shape["of"])}}
        case "json":
            return {"type": ["object", "string"]}
        case scalar:
            return {"type": scalar, **({"enum": shape["allowed"]} if "allowed" in shape else {})}


def identify_their_resources() -> None:
    """MiniStack guesses a resource's identifier from its properties' names, and gives it no attributes."""

    @wrap(cloudcontrol, "_create_resource")
    def create(original, request):
        name = request.get("TypeName", "")
        try:
            schema, model = _schema_of(name), dict(json.loads(request["DesiredState"]))
        except (KeyError, TypeError, ValueError):
            return original(request)
        if not schema:
            return original(request)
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
    suffix = new_uuid()[:8]
    arn = f"arn:aws:{service}:{get_region()}:{get_account_id()}:{kind}/{suffix}"
    optional = schema["properties"].keys() - set(schema["identifier"])
    made_up = [path for path in schema["identifier"] + schema["attributes"] if path not in optional]
    return {path: arn if path.lower().endswith("arn") else f"{kind}-{suffix}" for path in made_up} | model
