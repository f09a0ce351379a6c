"""Files a report and sends your own model's claims about it. Only those that the report proves are recorded.

Usage: CHARTGATE_URL=... CHARTGATE_TOKEN=... record_claims.py PATIENT REPORT CLAIMS
The token has the filer role. It needs `pip install requests`.
"""

import json
import os
import sys
from pathlib import Path
from urllib.parse import quote

import requests


def post(path: str, body: bytes, media_type: str) -> requests.Response:
    headers = {"Authorization": f"Bearer {os.environ['CHARTGATE_TOKEN']}", "Content-Type": media_type}
    response = requests.post(os.environ["CHARTGATE_URL"] + path, body, headers=headers, timeout=300)
    if not response.ok:
        sys.exit(response.text)
    return response


patient, report, claims = sys.argv[1:]
documents = f"/v1/patients/{quote(patient, safe='')}/documents?extract=none"
document = post(documents, Path(report).read_bytes(), "application/octet-stream").json()["document"]
cited = {"patient": patient, "kind": "lab", "document": document, "extractor": {"name": "my-model"}}
# parse_float keeps the digits of a number such as 5.10.
writes = [json.dumps(claim | cited) for claim in json.loads(Path(claims).read_bytes(), parse_float=str)]
for line in post("/v1/writes", "\n".join(writes).encode(), "application/x-ndjson").text.splitlines():
    print(line)
