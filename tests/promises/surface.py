"""Describes all that others build on: the routes, the commands, the Python names and the MCP tools.

Run as a script, it prints the description of whichever Passdown it imports and of the server at PASSDOWN_URL. Released
code runs it too, so it uses only public names.

A type is a list of alternatives, or one alternative by itself:

    "string", "null", "any", ...     a plain type
    {"enum": [...]}                  one of these values
    {"array": TYPE}
    {"map": TYPE, "keys": TYPE}
    {"object": {"a": TYPE, ...}}     fields. A name that ends in "?" may be left out.
    "#Name"                          an object in the table "shapes". Its name is never compared.
"""

import inspect
import json
import pkgutil
import subprocess
import sys
import tomllib
import typing
from collections import abc
from pathlib import Path
from types import NoneType, UnionType
from unittest import mock

import click
import httpx
import msgspec

import passdown
import passdown.errors
import passdown.types

METHODS = ("get", "put", "post", "patch", "delete")


def alternatives(kind):
    return kind if isinstance(kind, list) else [kind]


def union(kinds):
    """One spelling for a union: flat, sorted, with no repeats and with its enumerations joined."""
    flat = [each for kind in kinds for each in alternatives(kind)]
    values = {value for each in flat if isinstance(each, dict) for value in each.get("enum", ())}
    flat = [each for each in flat if not (isinstance(each, dict) and "enum" in each)]
    flat += ["null"] if None in values else []
    flat += [{"enum": sorted(values - {None}, key=str)}] if values - {None} else []
    flat = [each for _, each in sorted({json.dumps(each): each for each in flat}.items())]
    return "any" if "any" in flat else flat[0] if len(flat) == 1 else flat


def field(name, required):
    return name if required else f"{name}?"


class Schemas:
    """Reads the JSON Schemas of one document as types, and adds its named objects to `shapes`."""

    def __init__(self, document, shapes):
        self._document, self._shapes = document, shapes

    def resolved(self, schema):
        """The schema with its `$ref` and `allOf` merged into it."""
        if not isinstance(schema, dict):
            return {}
        parts = list(schema.get("allOf", ()))
        if "$ref" in schema:
            target = self._document
            for step in schema["$ref"].split("/")[1:]:
                target = target[step]
            parts.append(target)
        merged = {}
        for part in (*map(self.resolved, parts), schema):
            properties = merged.get("properties", {}) | part.get("properties", {})
            required = [*merged.get("required", ()), *part["required"]] if type(part.get("required")) is list else None
            merged |= part | ({"properties": properties} if properties else {})
            merged |= {"required": required} if required else {}
        return {key: value for key, value in merged.items() if key not in ("$ref", "allOf")}

    def options(self, schema):
        """The alternatives of a schema, or else itself."""
        whole = self.resolved(schema)
        listed = whole.get("anyOf") or whole.get("oneOf")
        return [each for option in listed for each in self.options(option)] if listed else [schema]

    def type_of(self, schema):
        return union(self._option(each) for each in self.options(schema))

    def fields(self, schema):
        whole = self.resolved(schema)
        required = whole.get("required", ())
        return {field(name, name in required): self.type_of(each) for name, each in whole.get("properties", {}).items()}

    def _option(self, schema):
        whole = self.resolved(schema)
        if "const" in whole or "enum" in whole:
            return {"enum": [whole["const"]] if "const" in whole else whole["enum"]}
        names = whole.get("type", "object" if "properties" in whole else "any")
        return [self._named(name, schema, whole) for name in alternatives(names)]

    def _named(self, name, schema, whole):
        if name == "array":
            return {"array": union(map(self.type_of, whole.get("prefixItems") or [whole.get("items")]))}
        if name != "object":
            return name
        if "properties" not in whole and whole.get("additionalProperties") is not False:
            keys = self.type_of({"type": "string"} | self.resolved(whole.get("propertyNames")))
            return {"map": self.type_of(whole.get("additionalProperties")), "keys": keys}
        if "$ref" not in schema or whole.get("properties") != self.resolved({"$ref": schema["$ref"]}).get("properties"):
            return {"object": self.fields(schema)}
        shape = "#" + schema["$ref"].rpartition("/")[2]
        if shape not in self._shapes:
            self._shapes[shape] = {}  # A shape may hold itself.
            self._shapes[shape] = self.fields(schema)
        return shape


def describe_api(document, shapes):
    schemas, routes, refusals = Schemas(document, shapes), {}, {}

    def content(described):
        return {media: schemas.type_of(each.get("schema")) for media, each in described.get("content", {}).items()}

    for path, item in document["paths"].items():
        for method in filter(item.__contains__, METHODS):
            operation = item[method]
            route = routes[f"{method.upper()} {path}"] = {
                "id": operation["operationId"],
                "tags": operation.get("tags", []),
                "parameters": {},
                "body": {},
                "answers": {},
                "refusals": {},
            }
            for each in map(schemas.resolved, [*item.get("parameters", ()), *operation.get("parameters", ())]):
                name = each["name"].lower() if each["in"] == "header" else each["name"]
                # A parameter is left out, and never null.
                kind = union(one for one in alternatives(schemas.type_of(each["schema"])) if one != "null")
                route["parameters"][field(f"{each['in']} {name}", each.get("required"))] = kind
            body = schemas.resolved(operation.get("requestBody"))
            route["body"] = content(body)
            route["body_required"] = bool(body.get("required"))
            for status, response in operation["responses"].items():
                response = schemas.resolved(response)
                if status < "400":
                    route["answers"][status] = content(response)
                    continue
                codes = []
                for media in response.get("content", {}).values():
                    for problem in map(schemas.fields, schemas.options(media["schema"])):
                        facts = {name: kind for name, kind in problem.items() if name not in ("code", "status")}
                        for code in problem["code"]["enum"] if isinstance(problem.get("code"), dict) else ():
                            refusals[code] = facts
                            codes.append(code)
                route["refusals"][status] = " ".join(sorted(codes))
    return {"routes": routes, "refusals": refusals}


def describe_tools(url, token, shapes):
    headers = {"Authorization": f"Bearer {token}", "Accept": "application/json", "MCP-Protocol-Version": "2025-11-25"}
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/list", "params": {}}
    tools = httpx.post(f"{url}/mcp", json=request, headers=headers, timeout=60, verify=False).json()["result"]["tools"]
    return {tool["name"]: Schemas(tool["inputSchema"], shapes).fields(tool["inputSchema"]) for tool in tools}


def describe_commands(scripts):
    """`scripts` are the console scripts. Each is started, and stopped where it hands over to Click."""
    commands = {}

    def walk(name, command, parent):
        context = command.context_class(command, parent=parent, **command.context_settings)
        parameters, commands[name] = command.get_params(context), {}
        arguments = [each for each in parameters if isinstance(each, click.Argument)]
        for each in parameters:
            spellings = [f"argument {arguments.index(each) + 1}"] if each in arguments else each.opts
            for spelling in (*spellings, *each.secondary_opts):
                commands[name][field(spelling, each.required)] = _click_type(each)
        for word in command.list_commands(context) if isinstance(command, click.Group) else ():
            walk(f"{name} {word}", command.get_command(context, word), context)

    for name, target in scripts.items():
        if name == "passdown-hook":  # It cannot afford Click, and its usage line names its one argument's values.
            start = f"import pkgutil; pkgutil.resolve_name({target!r})()"
            usage = subprocess.check_output([sys.executable, "-c", start, "--help"], text=True)
            commands[name] = {"argument 1": {"enum": sorted(usage.split()[2].split("|"))}}
            continue
        with mock.patch.object(click.Command, "main", autospec=True, return_value=0) as started:
            pkgutil.resolve_name(target)()
        walk(name, started.call_args.args[0], None)
    return commands


def _click_type(parameter):
    if getattr(parameter, "is_flag", False):
        return "flag"
    if isinstance(parameter.type, click.Choice):
        kind = {"enum": sorted(parameter.type.choices)}
    else:
        numbers = {click.types.IntParamType: "integer", click.types.FloatParamType: "number"}
        kind = next((name for base, name in numbers.items() if isinstance(parameter.type, base)), "string")
    return {"array": kind} if parameter.multiple or parameter.nargs != 1 else kind


class Annotations:
    """Reads Python's annotations as types. No module is named, since only the public names stay where they are."""

    def __init__(self, shapes):
        self._shapes, self._names = shapes, {}

    def type_of(self, hint):
        origin, arguments = typing.get_origin(hint) or hint, typing.get_args(hint)
        if origin in (typing.Annotated, typing.Unpack):
            return self.type_of(arguments[0])
        if origin in (typing.Union, UnionType):
            return union(map(self.type_of, arguments))
        if origin is typing.Literal:
            return union([{"enum": list(arguments)}])
        if origin is abc.Generator and len(arguments) == 3:  # An operation, whose caller gets what it returns.
            return self.type_of(arguments[2])
        if origin in (None, NoneType):
            return "null"
        if origin in (typing.Any, inspect.Parameter.empty) or not isinstance(origin, type):
            return "any"
        if issubclass(origin, msgspec.Struct):
            return self._struct(hint, origin)
        if typing.is_typeddict(origin):
            hints = typing.get_type_hints(origin).items()
            return {"object": {field(name, name in origin.__required_keys__): self.type_of(of) for name, of in hints}}
        if arguments and issubclass(origin, abc.Mapping):
            return {"map": self.type_of(arguments[1]), "keys": self.type_of(arguments[0])}
        if arguments and issubclass(origin, abc.Iterable | abc.AsyncIterable):
            return {"array": union(self.type_of(each) for each in arguments if each is not ...)}
        return "protocol" if typing.Protocol in origin.__bases__ else origin.__name__

    def signature(self, function):
        signature = inspect.signature(function, eval_str=True)
        parameters = [each for each in signature.parameters.values() if each.name != "self"]
        return {
            "positional": " ".join(each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD),
            "parameters": {
                field(each.name, each.default is each.empty): self.type_of(each.annotation) for each in parameters
            },
            "defaults": {each.name: each.default for each in parameters if each.default not in (each.empty, None)},
            "returns": self.type_of(signature.return_annotation),
        }

    def _struct(self, hint, origin):
        if hint not in self._names:
            name = "#py." + ".".join(getattr(each, "__name__", "") for each in (origin, *typing.get_args(hint)))
            while name in self._shapes:
                name += "'"
            self._names[hint], self._shapes[name] = name, {}
            fields = msgspec.structs.fields(hint)
            self._shapes[name] = {field(each.name, each.required): self.type_of(each.type) for each in fields}
        return self._names[hint]


def describe_python(shapes):
    annotations, names, methods = Annotations(shapes), {}, {}
    for module in (passdown, passdown.errors, passdown.types):
        for name in module.__all__:
            thing = getattr(module, name)
            described = names[f"{module.__name__}.{name}"] = {}
            if issubclass(thing, msgspec.Struct):
                described["type"] = annotations.type_of(thing)
            elif issubclass(thing, Exception):
                hints = typing.get_type_hints(thing).items()
                facts = {
                    fact: annotations.type_of(of) for fact, of in hints if fact not in ("code", "status", "by_code")
                }
                described["type"] = {"object": facts}
                described["code"] = [getattr(thing, "status", None), getattr(thing, "code", None)]
                catching = passdown.errors.__all__
                described["bases"] = [each for each in catching if issubclass(thing, getattr(passdown.errors, each))]
            else:
                members = {each: getattr(thing, each) for each in dir(thing) if not each.startswith("_")}
                members |= {"__init__": thing.__init__} if module is passdown else {}
                for member, value in members.items():
                    function = value.fget if isinstance(value, property) else value
                    if callable(function):
                        methods[f"{name}.{member}"] = annotations.signature(function)
    # The two clients share nearly all their signatures, which are listed once.
    for name, signature in methods.items():
        twin = name.removeprefix("Async")
        if twin != name and methods.get(twin) == signature:
            methods[name] = twin
    return {"names": names, "methods": methods}


def describe(root):
    shapes = {}
    with passdown.Client() as admin:
        task = admin.open_task(admin.register_apparatus("CERTIFIED_VERSION", certified_version="v1"))
        tokens = {"participant": admin.add_participant("agent").token, "task": task.token}
    return {
        **describe_api(httpx.get(f"{admin.url}/schema/openapi.json", timeout=60, verify=False).json(), shapes),
        "commands": describe_commands(tomllib.loads((root / "pyproject.toml").read_text())["project"]["scripts"]),
        **describe_python(shapes),
        "tools": {
            f"{whose} {name}": arguments
            for whose, token in tokens.items()
            for name, arguments in describe_tools(admin.url, token, shapes).items()
        },
        "shapes": dict(sorted(shapes.items())),
    }


if __name__ == "__main__":
    print(json.dumps(describe(Path.cwd()), default=repr))
