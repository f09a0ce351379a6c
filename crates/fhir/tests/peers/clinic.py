"""A synthetic clinic: fhirpy uses chartgate, which forwards to Medplum's server.

Usage: clinic.py CHARTGATE NODE UPSTREAM.mjs FOLDER. Every response is left in FOLDER for the schema check.
"""

import base64
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from typing import Any

from fhirpy import SyncFHIRClient
from fhirpy.base.exceptions import OperationOutcome

PROGRAM, NODE, UPSTREAM, FOLDER = sys.argv[1:]
MRN = "https://clinic.example/mrn"
UPSTREAM_TOKEN = "upstream-token"
DAYS = 25
REPORT = """Patient: Ana Quill      DOB: 1980-04-17
Collected: 2024-04-02

Test          Result    Unit      Reference range
Glucose       104       mg/dL     70-99
Sodium        139       mmol/L    135-145
Potassium     4.1       mmol/L    3.5-5.1
"""
NUMBERS = count()
Json = dict[str, Any]


def chartgate(*arguments: str, status: int = 0) -> str:
    done = subprocess.run([PROGRAM, *arguments], capture_output=True, text=True, check=False)
    assert done.returncode == status, (arguments, done.stdout, done.stderr)
    return done.stdout.strip()


def start(running: ExitStack, *command: str) -> tuple[subprocess.Popen[str], str]:
    """Starts a server, and waits for the line that says where it listens."""
    process = running.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
    running.callback(process.terminate)
    assert process.stdout
    return process, process.stdout.readline().strip()


def client(url: str, *grant: str) -> SyncFHIRClient:
    def keep(response: Any, **_: Any) -> None:
        if response.content:
            Path(FOLDER, f"response-{next(NUMBERS)}.json").write_bytes(response.content)

    token = chartgate("token", "issue", *grant)
    return SyncFHIRClient(f"{url}/fhir", f"Bearer {token}", requests_config={"hooks": {"response": keep}})


def glucose(subject: Json, day: str, value: int) -> Json:
    return {
        "status": "final",
        "subject": subject,
        "code": {"coding": [{"system": "http://loinc.org", "code": "2345-7"}], "text": "Glucose"},
        "effectiveDateTime": day,
        "valueQuantity": {"value": value, "unit": "mg/dL"},
    }


def person(mrn: str) -> Json:
    name = {"family": "Quill", "given": ["Ana"]}
    return {"identifier": [{"system": MRN, "value": mrn}], "name": [name], "birthDate": "1980-04-17"}


def use_the_api(lab: SyncFHIRClient, agent: SyncFHIRClient) -> None:
    assert lab.execute("metadata", method="get")["fhirVersion"] == "4.0.1"
    lab.resource("Patient", id="ana", **person("1")).save()
    subject = {"reference": lab.resources("Patient").search(identifier=f"{MRN}|1").get().reference}
    entries = [
        {
            "resource": {"resourceType": "Observation", **glucose(subject, f"2024-03-{day:02}", 80 + day)},
            "request": {"method": "POST", "url": "Observation"},
        }
        for day in range(1, DAYS + 1)
    ]
    lab.execute("", data={"resourceType": "Bundle", "type": "transaction", "entry": entries})
    results = lab.resources("Observation").search(patient="ana", code="http://loinc.org|2345-7")
    assert results.count() == len(results.limit(10).fetch_all()) == DAYS
    assert len(results.search(date__ge="2024-03-20").fetch()) == 6
    latest = results.sort("-date").first()
    assert latest and latest["valueQuantity"]["value"] == 80 + DAYS
    assert lab.execute(f"{latest.reference}/_history", method="get")["total"] == 1

    order = {"status": "active", "intent": "order", "medicationCodeableConcept": {"text": "metformin"}}
    lab.resource("MedicationRequest", subject=subject, **order).save()
    attachment = {"contentType": "text/plain", "data": base64.b64encode(REPORT.encode()).decode()}
    report = lab.resource("DocumentReference", status="current", subject=subject, content=[{"attachment": attachment}])
    report.save()
    cited = [{"reference": report.reference}]
    agent.resource("Observation", derivedFrom=cited, **glucose(subject, "2024-04-02", 104)).save()
    try:
        agent.resource("Observation", derivedFrom=cited, **glucose(subject, "2024-04-02", 140)).save()
    except OperationOutcome as held:
        assert "held for review as entry" in str(held), held
    else:
        raise AssertionError("a false claim was admitted")
    assert len(lab.resources("Provenance").search(patient="ana").fetch_all()) == DAYS + 2


def wait_until(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, chartgate("outbox", "status")
        time.sleep(0.25)


def drain(parked: int = 0) -> None:
    def is_empty() -> bool:
        done = subprocess.run([PROGRAM, "outbox", "status", "--json"], capture_output=True, check=False)
        status = json.loads(done.stdout)
        return not any(status[work] for work in ("waiting", "deletions", "catching_up"))

    wait_until(is_empty)
    assert len(chartgate("outbox", "parked", "--json", status=min(parked, 1)).splitlines()) == parked


def main(running: ExitStack) -> None:
    os.environ.update(
        CHARTGATE_DATA=f"{FOLDER}/data",
        CHARTGATE_KEY_FILE=f"{FOLDER}/master.key",
        CHARTGATE_UPSTREAM_SECRET=UPSTREAM_TOKEN,
        no_proxy="127.0.0.1",
    )
    serve = (PROGRAM, "serve", "--json", "--quiet", "--listen", "0")
    server, started = start(running, *serve)
    url = json.loads(started)["url"]
    lab = client(url, "--source", "lab", "--role", "authoritative")
    use_the_api(lab, client(url, "--source", "agent", "--role", "untrusted", "--patient", "ana"))

    state = Path(FOLDER, "upstream.ndjson")
    state.touch()
    doomed, port = start(running, NODE, UPSTREAM, "0", str(state), UPSTREAM_TOKEN, "20")
    upstream = SyncFHIRClient(f"http://127.0.0.1:{port}", f"Bearer {UPSTREAM_TOKEN}")
    theirs = upstream.resource("Patient", **person("1"))
    theirs.save()
    policy = Path(FOLDER, "policy.toml")
    policy.write_text(f'[forwarding]\nurl = "http://127.0.0.1:{port}"\npatient_system = "{MRN}"\n')
    chartgate("policy", "load", str(policy))

    # Both sides stop with the work half done.
    wait_until(lambda: doomed.poll() is not None)
    server.terminate()
    server.wait()
    start(running, NODE, UPSTREAM, port, str(state), UPSTREAM_TOKEN)
    lab = client(json.loads(start(running, *serve)[1])["url"], "--source", "lab", "--role", "authoritative")
    drain()

    def there(kind: str, **search: str) -> list[Any]:
        return list(upstream.resources(kind).search(**search).limit(1000).fetch())

    results = there("Observation", subject=theirs.reference)
    assert sorted(result["valueQuantity"]["value"] for result in results) == sorted([*range(81, 81 + DAYS), 104])
    targets = sorted(provenance["target"][0]["reference"] for provenance in there("Provenance"))
    assert targets == sorted(resource.reference for resource in results + there("MedicationRequest"))
    assert sum("AIAST" in json.dumps(result.serialize()) for result in results) == 1

    corrected = lab.resources("Observation").search(patient="ana", date="2024-03-01").get()
    corrected["valueQuantity"]["value"] = 181
    corrected.save()
    lab.resource("Patient", id="new", **person("2")).save()
    lab.resource("Observation", **glucose({"reference": "Patient/new"}, "2024-05-01", 90)).save()
    drain(parked=1)
    assert [result["valueQuantity"]["value"] for result in there("Observation", date="2024-03-01")] == [181]
    upstream.resource("Patient", **person("2")).save()
    chartgate("outbox", "retry")
    drain()

    chartgate("recall", "--source", "lab", "--yes")
    drain()
    withdrawn = there("Observation") + there("MedicationRequest")
    assert [resource["status"] for resource in withdrawn] == ["entered-in-error"] * (DAYS + 3)
    chartgate("erase", "--patient", "ana", "--yes")
    drain()
    assert [len(there(kind)) for kind in ("Observation", "MedicationRequest", "Provenance", "Patient")] == [1, 0, 1, 2]
    chartgate("verify")
    print(f"{len(withdrawn)} resources forwarded once each across a stop of both servers, then recalled and erased")


if __name__ == "__main__":
    with ExitStack() as stack:
        main(stack)
