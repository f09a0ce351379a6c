"""The official MCP client calls every tool over both transports, and the examples run against a real server."""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

import httpx2
import jwt
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

PROGRAM = str(Path(sys.argv[1]).resolve())
REPORT, CLAIMS = "examples/report.pdf", "examples/claims.json"
POLICY = """
[[actions]]
name = "retest"
roles = ["untrusted"]
cites = [{ kind = "lab", name = "Sodium" }]
arguments = { weeks = { between = [1, 8] } }
reviewer = true
"""


class FakeModel(BaseHTTPRequestHandler):
    """Gives the true sodium and the lower limit of its range, in the shape that each client asks for."""

    def do_POST(self) -> None:
        request = self.rfile.read(int(self.headers["Content-Length"])).decode()
        values = ["139", "135"] if "Sodium" in request else []
        reply = {
            "claims": [{"analyte": "Sodium", "value": value} for value in values],
            "extractions": [{"result": "Sodium", "result_attributes": {"value": value}} for value in values],
        }
        body = json.dumps({"choices": [{"message": {"content": json.dumps(reply)}, "finish_reason": "stop"}]})
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, format: str, *args: object) -> None:
        """Keeps CI's output short."""


def run(*command: str, status: int = 0, stdin: str = "") -> list[str]:
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, check=False)
    assert done.returncode == status, done
    return done.stdout.splitlines()


def chartgate(*arguments: str, status: int = 0) -> list[Any]:
    return [json.loads(line) for line in run(PROGRAM, "--json", *arguments, status=status)]


def issue(role: str, *more: str) -> str:
    return run(PROGRAM, "token", "issue", "--source", role, "--role", role, *more)[0]


async def call_every_tool(client: Client, patient: str, executor: httpx2.Client) -> None:
    called = set()

    async def call(tool: str, **arguments: object) -> Any:
        called.add(tool)
        result = await client.call_tool(tool, arguments)
        assert not result.is_error, result
        return result.structured_content

    document = (await call("list_documents"))["documents"][0]["document"]
    assert "Sodium" in (await call("read_document", document=document))["text"]
    held = await call("propose_write", kind="lab", analyte="Sodium", value="135", document=document)
    assert (await call("write_status", entry=held["entry"]))["waiting"]
    fact = (await call("propose_write", kind="lab", analyte="Sodium", value="139", document=document))["fact"]
    assert [found["fact"] for found in (await call("list_facts"))["facts"]] == [fact]

    note = (await call("keep_note", text="Prefers mornings"))["note"]
    assert [found["verified"] for found in (await call("list_notes"))["notes"]] == [False]
    assert chartgate("note", "list", "--patient", patient)[0]["note"] == note
    await call("forget_note", note=note)
    assert (await call("search_reference", query="sodium"))["references"][0]["title"] == "Electrolytes"

    assert [rule["name"] for rule in (await call("list_actions"))["actions"]] == ["retest"]
    action = {"action": "retest", "arguments": {"weeks": 4}}
    entry = (await call("request_action", cites=[fact], **action))["entry"]
    assert [waiting["entry"] for waiting in chartgate("action", "list")] == [entry]
    chartgate("action", "approve", str(entry))
    permit = (await call("action_status", entry=entry))["permit"]
    claims = jwt.decode(permit, jwt.PyJWK(executor.get("/v1/permits/key").json()), algorithms=["EdDSA"])
    assert (claims["sub"], claims["arguments"]) == (patient, action["arguments"])
    redemption = {"permit": permit, "patient": patient} | action
    assert [executor.post("/v1/permits/redeem", json=redemption).json()["redeemed"] for _ in range(2)] == [True, False]

    assert called == {tool.name for tool in (await client.list_tools()).tools}
    print(f"MCP over {patient}: {len(called)} tools listed and called")


async def check_mcp(url: str) -> None:
    executor = httpx2.Client(base_url=url, headers={"Authorization": f"Bearer {issue('filer')}"})
    for transport in ["http", "stdio"]:
        chartgate("ingest", REPORT, "--patient", transport, "--preserve-only")
        token = issue("untrusted", "--patient", transport)
        if transport == "http":
            http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"})
            client = Client(streamable_http_client(f"{url}/mcp", http_client=http))
        else:
            arguments = ["mcp", "--server", url]
            client = Client(StdioServerParameters(command=PROGRAM, args=arguments, env={"CHARTGATE_TOKEN": token}))
        async with client:
            await call_every_tool(client, transport, executor)


def check_examples(url: str, model_url: str) -> None:
    os.environ |= {"CHARTGATE_URL": url, "CHARTGATE_TOKEN": issue("filer")}
    wanted = [line["verdict"] for line in chartgate("check", REPORT, CLAIMS, status=1)]
    assert set(wanted) == {"admit", "hold"}
    assert [claim["verdict"] for claim in json.loads(run("examples/check.sh", REPORT, CLAIMS)[0])["claims"]] == wanted
    recorded = run(sys.executable, "examples/record_claims.py", "own", REPORT, CLAIMS)
    assert [json.loads(line)["verdict"] for line in recorded] == wanted
    judged = run(sys.executable, "examples/check_langextract.py", REPORT, model_url, "fake")
    assert [line.split()[:3] for line in judged] == [["admit", "Sodium", "139"], ["hold", "Sodium", "135"]], judged
    ingested = chartgate("ingest", REPORT, "--patient", "model", "--model-url", model_url, "--model", "fake", status=1)
    assert [line["verdict"] for line in ingested] == ["admit", "hold"]
    assert "Sodium" in chartgate("text", REPORT)[0]["text"] and chartgate("schema")[0]["required"] == ["claims"]
    print("The examples and `ingest --model-url` give the expected verdicts")


def main(folder: Path) -> None:
    os.environ.pop("CHARTGATE_DATABASE", None)
    os.environ |= {"CHARTGATE_DATA": str(folder / "data"), "CHARTGATE_KEY_FILE": str(folder / "key")}
    os.environ["no_proxy"] = "127.0.0.1"
    (folder / "policy.toml").write_text(POLICY, encoding="utf-8")
    run(PROGRAM, "policy", "load", str(folder / "policy.toml"))
    run(PROGRAM, "reference", "add", "-", "--title", "Electrolytes", stdin="Repeat a low sodium.")
    model = HTTPServer(("127.0.0.1", 0), FakeModel)
    threading.Thread(target=model.serve_forever, daemon=True).start()
    with subprocess.Popen([PROGRAM, "serve", "--listen", "0", "--json", "--quiet"], stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout
            url = json.loads(server.stdout.readline())["url"]
            asyncio.run(check_mcp(url))
            check_examples(url, f"http://127.0.0.1:{model.server_port}/v1")
        finally:
            server.terminate()
    run(PROGRAM, "verify")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
