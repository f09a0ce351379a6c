// Two gateways on one PostgreSQL store, reached over HTTPS. Run under .ci/with-postgres.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { request } from "node:http";
import { createServer } from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import test from "node:test";

import { chartgate, launch, press, serve, signIn, signInLink } from "./harness.js";
import { addPatient, click, drop, report } from "./steps.js";

const SELF_SIGNED = { ignoreHTTPSErrors: true };

/** A folder with a certificate, a browser, and a list of what else to stop afterwards. */
async function prepare(context) {
  const [folder, browser, stops] = [await mkdtemp(join(tmpdir(), "chartgate-")), await launch(), []];
  context.after(async () => {
    await Promise.all([browser.close(), ...stops.map((stop) => stop())]);
    await rm(folder, { recursive: true });
  });
  const [key, cert] = ["tls.key", "tls.crt"].map((name) => join(folder, name));
  const command = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=localhost".split(" ");
  execFileSync("openssl", [...command, "-keyout", key, "-out", cert], { stdio: "pipe" });
  const store = ["--data", join(folder, "data"), "--key-file", join(folder, "key")];
  return { browser, stops, key, cert, store };
}

async function assertSecureCookie(page) {
  const [cookie] = await page.context().cookies();
  assert(cookie.name.startsWith("__Host-") && cookie.secure && cookie.httpOnly, JSON.stringify(cookie.name));
}

test("two reviewers work through a proxy that gives each request to the other gateway", async (context) => {
  assert(process.env.CHARTGATE_TEST_DATABASE, "run this under .ci/with-postgres");
  const { browser, stops, key, cert, store } = await prepare(context);
  store.push("--database", process.env.CHARTGATE_TEST_DATABASE);
  const gateways = [];
  let requests = 0;
  const proxy = createServer({ key: await readFile(key), cert: await readFile(cert) }, (asked, answer) => {
    const { method, headers, url } = asked;
    const passed = request(gateways[requests++ % 2].url + url, { method, headers }, (got) => {
      got.pipe(answer.writeHead(got.statusCode, got.headers));
    });
    asked.pipe(passed.on("error", () => answer.destroy()));
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  stops.push(() => proxy.close().closeAllConnections());
  // Browsers take every name under `localhost` to be this machine.
  const origin = `https://records.localhost:${proxy.address().port}`;
  while (gateways.length < 2) {
    gateways.push(await serve("serve", "--behind-tls-proxy", "--public-url", origin, ...store));
    stops.push(gateways.at(-1).stop);
  }
  const reviewer = (name) =>
    signIn(browser, signInLink("--reviewer", name, "--public-url", origin, ...store), SELF_SIGNED);
  const [{ page: first, faults }, { page: second }] = [await reviewer("first"), await reviewer("second")];
  await assertSecureCookie(first);

  await addPatient(first, "ana");
  const files = [report("Ana Example", "2025-03-17", "4.4"), report("Ana Example", "2025-09-22", "41")];
  assert.equal(await drop(first, files), "5 admitted, 1 held, 0 missed");
  await Promise.all([first, second].map((page) => page.goto(`${origin}/review`)));
  await press(first, "r");
  await press(second, "a");
  await second.getByText(/was not applied. first rejected this/).waitFor();
  await click(second, "Undo");
  await press(second, "r");
  await press(first, "u");
  assert.match(await first.getByRole("alert").textContent(), /changed by second/);

  await first.goto(`${origin}/documents?patient=ana`);
  assert.equal(await drop(first, [report("Ben Example", "2025-05-02", "4.0")]), "0 admitted, 3 held, 0 missed");
  await first.goto(`${origin}/review`);
  await first.getByRole("link", { name: /someone else/ }).click();
  await first.getByLabel("Their identifier").fill("ben");
  await first.getByLabel("They are a new patient").check();
  await click(first, "Move it");
  await first.getByText("3 results admitted").waitFor();
  for (let gateway = 0; gateway < 2; gateway++) {
    const text = (path) => second.evaluate(async (path) => (await fetch(path)).text(), path);
    assert.doesNotMatch(await text("/audit?patient=ana&show=everything"), /Ben Example/);
    assert.match(await text("/summary?patient=ben"), /Ben Example.*Potassium/);
    assert.match(await text("/results?patient=ana"), /22 Sep 2025/);
  }

  const [cookie] = await first.context().cookies();
  await first.getByRole("button", { name: "Sign out" }).click();
  await first.getByText("chartgate sign-in").waitFor();
  for (const { url } of gateways) {
    const answer = await fetch(`${url}/review`, { headers: { cookie: `${cookie.name}=${cookie.value}` } });
    assert.equal(answer.status, 401);
  }
  chartgate("verify", ...store);
  assert.deepEqual(faults, []);
});

test("a gateway serves the pages with its own certificate", async (context) => {
  const { browser, stops, key, cert, store } = await prepare(context);
  const server = await serve("serve", "--tls-cert", cert, "--tls-key", key, ...store);
  stops.push(server.stop);
  const { page, faults } = await signIn(browser, signInLink(...store), SELF_SIGNED);
  assert(page.url().startsWith("https://"));
  await assertSecureCookie(page);
  await addPatient(page, "ana");
  assert.equal(await drop(page, [report("Ana Example", "2025-03-17", "4.4")]), "3 admitted, 0 held, 0 missed");
  assert.deepEqual(faults, []);
});
