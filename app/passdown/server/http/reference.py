"""The reference page: the OpenAPI document as plain HTML, with no script and nothing from another site."""

from typing import Any

from jinja2 import Environment, PackageLoader


def page(document: dict[str, Any]) -> str:
    environment = Environment(
        loader=PackageLoader("passdown.server.http"), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    operations = [
        {"method": method.upper(), "path": path, **operation}
        for path, methods in document["paths"].items()
        for method, operation in methods.items()
    ]
    return environment.get_template("reference.html").render(
        info=document["info"], operations=operations, schemas=document["components"]["schemas"]
    )
