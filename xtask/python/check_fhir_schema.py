"""Check resources and bundles against HL7's JSON schema: SCHEMA.json.gz BUNDLE..."""

import gzip
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jsonschema import Draft6Validator  # type: ignore[import-untyped, unused-ignore]


def resources(resource: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Each resource apart, since the schema would try all 146 types on a nested one."""
    inner = [entry.pop("resource") for entry in resource.get("entry", []) if "resource" in entry]
    for nested in inner + resource.pop("contained", []):
        yield from resources(nested)
    yield resource


def main(schema: str, bundles: list[str]) -> int:
    definitions = json.loads(gzip.decompress(Path(schema).read_bytes()))["definitions"]
    checked = faults = 0
    for bundle in bundles:
        for resource in resources(json.loads(Path(bundle).read_bytes())):
            kind = resource["resourceType"]
            validator = Draft6Validator({**definitions[kind], "definitions": definitions})
            checked += 1
            for error in validator.iter_errors(resource):
                faults += 1
                print(f"{bundle}: {kind}/{resource.get('id')} {error.json_path}: {error.message}")
    print(f"{checked} resources checked, {faults} faults")
    return 1 if faults or not checked else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2:]))
