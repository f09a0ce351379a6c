// One person, in a real browser, from an empty store to an export; then every page of the demo under axe-core.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import test from "node:test";

import { inspect, press, settled, start } from "./harness.js";
import { addPatient, drop, report } from "./steps.js";

test("answer a question about a block, and find the reply remembered", async (context) => {
  const { page, faults, open } = await start(context);
  const block = "\nVorpal series\nGlucose       31        mg/dL\nCreatinine    9.1       mg/dL\n";

  await addPatient(page, "ana");
  const asking = report("Ana Example", "2025-03-17", "4.4") + block;
  assert.equal(await drop(page, [asking]), "3 admitted, 2 held, 0 missed, 1 open question");
  await page.getByRole("link", { name: "Review what is held" }).click();
  await page.getByLabel("Specimen").fill("urine");
  await inspect(page);
  await page.getByRole("button", { name: "Yes, results" }).click();
  await page.getByText("2 results admitted").waitFor();

  await open("/documents?patient=ana");
  assert.equal(await drop(page, [asking.replace("03-17", "09-22")]), "5 admitted, 0 held, 0 missed");
  await open("/replies");
  await page.getByText("2 reports").waitFor();
  await inspect(page);
  assert.deepEqual(faults, []);
});

test("sign in, upload, correct by keyboard, see the trend, export", async (context) => {
  const { page, faults, open } = await start(context);
  await inspect(page);

  await addPatient(page, "ana");
  const files = [report("Ana Example", "2025-03-17", "4.4"), report("Ana Example", "2025-09-22", "41"), ""];
  assert.equal(await drop(page, files), "5 admitted, 1 held, 0 missed, 1 not filed");
  await page.getByRole("heading", { name: "Ana Example" }).waitFor();
  await inspect(page);

  await page.getByRole("link", { name: "Review what is held" }).click();
  await page.waitForURL(/review/);
  await page.evaluate(() => (window.sameDocument = true));
  await press(page, "r");
  await page.getByText("Rejected Potassium").waitFor();
  await press(page, "u");
  await press(page, "e");
  await page.keyboard.type("4.1");
  await press(page, "Enter");
  assert.match(await page.getByRole("alert").textContent(), /needs a reason/);
  await inspect(page);
  await page.keyboard.type("The laboratory confirmed a missing point");
  await press(page, "Enter");
  await page.getByText("Nothing is waiting").waitFor();
  assert(await page.evaluate(() => window.sameDocument), "reviewing reloaded the page");
  await inspect(page);

  await page.getByRole("link", { name: "See the results" }).click();
  await page.getByRole("link", { name: "Potassium" }).click();
  await page.waitForURL(/trend/);
  const points = await page.locator(".chart a").evaluateAll((links) => links.map((link) => link.ariaLabel));
  assert.deepEqual(points, ["4.4 mmol/L, 17 Mar 2025", "4.1 mmol/L, 22 Sep 2025"]);

  await page.getByText("Export").click();
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("CSV").click()]);
  const exported = await readFile(await download.path(), "utf8");
  assert.match(exported, /Potassium,,4\.1,mmol\/L,3\.5,5\.1,,2025-09-22,.*,review,/);

  const point = page.locator(".chart a").last();
  const [picture] = await Promise.all([page.waitForResponse(/document\/page/), point.click()]);
  assert.equal(picture.headers()["content-type"], "image/png");
  assert.match(await page.locator("aside [aria-current]").textContent(), /Potassium.*Recorded as 4\.1/);

  await open("/");
  await page.getByText("Add a patient").click();
  await addPatient(page, "mixed");
  const mixed = [report("Ben Example", "2025-03-17", "4.4"), report("Cleo Sample", "2025-03-17", "4.4")];
  assert.equal(await drop(page, mixed), "0 admitted, 6 held, 0 missed");

  await page.getByRole("button", { name: "Sign out" }).click();
  await page.getByText("chartgate sign-in").waitFor();
  await inspect(page);
  assert.equal((await open("/results?patient=ana")).status(), 401);
  assert.deepEqual(faults, []);
});

test("every page is accessible in both themes and at phone width", async (context) => {
  const { page, faults, open } = await start(context, "demo");
  await open("/actions");
  await inspect(page);
  await page.getByRole("button", { name: "Permit" }).first().click();
  await page.getByText("Permitted book-retest").waitFor();

  const record = ["results", "history", "reminders", "notes", "identity", "summary"].map(
    (name) => `/${name}?patient=demo-ana`,
  );
  for (const path of ["/", ...record, "/audit", "/audit/sources", "/audit/ledger", "/fact?id=0", "/review"]) {
    await open(path);
    await inspect(page);
  }
  for (const name of [/Whose report/, /LDL Cholesterol/]) {
    await page.getByRole("link", { name }).click();
    await settled(page);
    await inspect(page);
  }
  await press(page, "g");
  await inspect(page);
  await press(page, "p");
  await page.getByText("Corrected 3 items").waitFor();

  await open("/trend?patient=demo-ana&test=glucose");
  for (const next of ["table a.amount", "text=Why it is here"]) {
    await inspect(page);
    await Promise.all([page.waitForEvent("load"), page.locator(next).first().click()]);
  }
  await inspect(page);
  assert.deepEqual(faults, []);
});
