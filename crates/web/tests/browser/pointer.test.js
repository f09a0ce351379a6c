// What only a real pointer and keyboard show: a drawn box, a double click, and a key after a refusal.

import assert from "node:assert/strict";
import test from "node:test";

import { inspect, press, settled, start } from "./harness.js";
import { addPatient, click, drop, report } from "./steps.js";

test("add missed results by clicking an unread line and by drawing a box", async (context) => {
  const { page, faults } = await start(context);
  await addPatient(page, "ana");
  const text = `${report("Ana Example", "2025-03-17", "4x3")}\nAsked for by telephone, and written in by hand.\n`;
  assert.equal(await drop(page, [text]), "2 admitted, 0 held, 1 missed");
  await page.locator("#uploads li a").click();

  await page.locator(".sheet a .unread").click();
  await page.getByRole("link", { name: "Cancel" }).waitFor();
  await page.getByLabel("Value").fill("4.3");
  await inspect(page);
  await click(page, "Record it");
  const entered = await page.locator("aside [aria-current]").innerText();
  assert.match(entered, /Potassium\s+Entered by a reviewer\s+4.3 mmol\/L/);
  assert.equal(await page.getByText("Not read", { exact: true }).count(), 0);

  await page.locator(".paper").evaluate((paper) => paper.scrollIntoView({ block: "center" }));
  const { x, y, width, height } = await page.locator(".sheet .admitted").last().boundingBox();
  await page.mouse.move(x + width, y + height / 2);
  await page.mouse.down();
  await page.mouse.move(x + width + 150, y + height * 2, { steps: 3 });
  await page.mouse.up();
  await page.getByRole("link", { name: "Cancel" }).waitFor();
  await page.getByLabel("Test", { exact: true }).fill("Chloride");
  await page.getByLabel("Value").fill("101");
  await page.getByLabel("Unit").fill("mmol/L");
  await click(page, "Record it");
  const outline = await page.locator(".chosen").boundingBox();
  assert(Math.abs(outline.x - (x + width)) < 15 && Math.abs(outline.width - 150) < 25, "it is not where it was drawn");

  await page.getByRole("link", { name: "Misfiled or void?" }).click();
  await page.getByText("Erase it").first().waitFor();
  await inspect(page);
  await click(page, "Recall it");
  await page.getByText("This document was recalled").waitFor();
  await inspect(page);
  assert.deepEqual(faults, []);
});

test("a double click decides one item, and a letter after a refusal is still a key", async (context) => {
  const { page, faults, open } = await start(context, "demo");
  const waiting = async () => Number(await page.locator(".bar .count").textContent());
  await open("/review");
  await page.getByRole("link", { name: /LDL Cholesterol/ }).click();
  await settled(page);
  const before = await waiting();

  await press(page, "a");
  assert.match(await page.getByRole("alert").textContent(), /needs a reason/);
  await press(page, "p");
  await page.getByText("Corrected LDL Cholesterol").waitFor();

  // The second click comes once the next item is there, on that item's button.
  for (const clickCount of [1, 2]) {
    await page.getByRole("button", { name: "Reject" }).hover();
    await page.mouse.down({ clickCount });
    await page.mouse.up({ clickCount });
    await settled(page);
  }
  assert.equal(await waiting(), before - 2);
  assert.deepEqual(faults, []);
});
