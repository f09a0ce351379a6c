// What several tests do in the pages.

import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { chartgate, settled } from "./harness.js";

/** A potassium of 41 is held, since no living person has one, and one of 4x3 is not read. */
export const report = (name, collected, potassium) => `Example Laboratory (synthetic)

Patient: ${name}
Date of birth: 21 June 1970
Collected: ${collected}

Test          Result    Unit      Reference range
Glucose       97        mg/dL     70 - 99
Potassium     ${potassium.padEnd(10)}mmol/L    3.5 - 5.1
Sodium        140       mmol/L    135 - 145
`;

export async function addPatient(page, identifier) {
  await page.getByLabel("Identifier", { exact: true }).fill(identifier);
  await page.keyboard.press("Enter");
  await page.getByText("Drop laboratory reports here").waitFor();
}

/** Drags files from the disk onto the page, as the desktop does, and gives the totals. */
export async function drop(page, texts) {
  const folder = await mkdtemp(join(tmpdir(), "chartgate-"));
  try {
    const files = texts.map((_, index) => join(folder, `report-${index}.txt`));
    await Promise.all(files.map((file, index) => writeFile(file, texts[index])));
    const { x, y } = await page.locator(".drop").boundingBox();
    const session = await page.context().newCDPSession(page);
    for (const type of ["dragEnter", "dragOver", "drop"]) {
      await session.send("Input.dispatchDragEvent", {
        type,
        x: x + 20,
        y: y + 20,
        data: { items: [], files, dragOperationsMask: 1 },
      });
    }
    return await page.getByText(/admitted, /).textContent();
  } finally {
    await rm(folder, { recursive: true });
  }
}

export async function click(page, name) {
  await page.getByRole("button", { name }).first().click();
  await settled(page);
}

/** Records writes for the patient `ana`, as an authoritative source. */
export async function feed({ folder, store }, writes) {
  const file = join(folder, "writes.jsonl");
  await writeFile(file, writes.map((write) => JSON.stringify({ patient: "ana", ...write })).join("\n"));
  chartgate("import", file, "--source", "clinic", ...store);
}
