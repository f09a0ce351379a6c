// Medplum's FHIR router behind HTTP on loopback: upstream.mjs PORT STATE-FILE TOKEN [WRITES].
// With WRITES, it dies after storing that many and before answering the last.

import { appendFileSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

import * as core from "@medplum/core";
import { readJson } from "@medplum/definitions";
import { FhirRouter, MemoryRepository } from "@medplum/fhir-router";

const [port, stateFile, token, writesMax] = process.argv.slice(2);
core.indexStructureDefinitionBundle(readJson("fhir/r4/profiles-types.json"));
core.indexStructureDefinitionBundle(readJson("fhir/r4/profiles-resources.json"));
core.indexSearchParameterBundle(readJson("fhir/r4/search-parameters.json"));

const [router, repository] = [new FhirRouter(), new MemoryRepository()];
const stored = readFileSync(stateFile, "utf8").split("\n").filter(Boolean).map((line) => JSON.parse(line));
for (const resource of new Map(stored.map((version) => [version.id, version])).values()) {
  await repository.createResource(resource);
}
let writes = 0;

async function answer(request) {
  if (request.headers.authorization !== `Bearer ${token}`) {
    return [core.unauthorized];
  }
  const sent = await text(request);
  const body = sent ? JSON.parse(sent) : undefined;
  if (body) {
    core.validateResource(body);
  }
  const { method, url, headers } = request;
  const asked = { method, url, headers, body, pathname: "", params: {}, query: {} };
  const [outcome, resource] = await router.handleRequest(asked, repository);
  if (body && resource) {
    appendFileSync(stateFile, `${JSON.stringify(resource)}\n`);
    if (++writes === Number(writesMax)) {
      process.exit(0);
    }
  }
  return [outcome, resource];
}

const server = createServer(async (request, response) => {
  const [outcome, resource] = await answer(request).catch((error) => [core.normalizeOperationOutcome(error)]);
  response.writeHead(core.getStatus(outcome), { "content-type": "application/fhir+json" });
  response.end(JSON.stringify(resource ?? outcome));
});
server.listen(Number(port), "127.0.0.1", () => console.log(server.address().port));
