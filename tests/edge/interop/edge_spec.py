"""The Lance Namespace spec, as its generated Python client carries it.

`routes` prints each operation's method, path and reply model by status. `validate` reads a JSON list of
[model, body] and prints the faults it finds.
"""

import inspect
import json
import re
import sys
from typing import Any

from lance_namespace_urllib3_client import api, models
from pydantic import ValidationError


def routes() -> list[dict[str, Any]]:
    found = {}
    for _, group in inspect.getmembers(api, inspect.isclass):
        for name, method in inspect.getmembers(group, inspect.isfunction):
            if serialize := getattr(group, f"_{name}_serialize", None):
                [(verb, path)] = re.findall(
                    r"method='(\w+)',\s+resource_path='(.+)'", inspect.getsource(serialize)
                )
                replies = dict(re.findall(r"'(\d\w\w)': \"?([^\",]+)", inspect.getsource(method)))
                found[name] = {"method": verb, "path": path, "replies": replies}
    return list(found.values())


def faults(name: str, body: dict[str, Any]) -> list[str]:
    try:
        getattr(models, name).model_validate_json(json.dumps(body), strict=True, extra="forbid")
    except ValidationError as error:
        return [f"{name}: {fault['loc']} {fault['msg']}" for fault in error.errors()]
    return []


if sys.argv[1] == "routes":
    print(json.dumps(routes()))
else:
    print(json.dumps([fault for name, body in json.load(sys.stdin) for fault in faults(name, body)]))
