// Exports, in the programs that people open them with.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import test from "node:test";
import { pathToFileURL } from "node:url";

import { chartgate, inspect, start } from "./harness.js";
import { addPatient, click, feed, report } from "./steps.js";

const SEPARATORS = [",", ";", "\t", "|", " "];
const run = (program, ...command) => execFileSync(program, command, { encoding: "utf8", stdio: "pipe" });

test("LibreOffice finds no formula in the CSV, with any usual separator", async (context) => {
  const site = await start(context);
  const texts = ["=1+1", 'a";=1+1;"b', ...SEPARATORS.map((separator, n) => ["a", "=1+1", n].join(separator))];
  await feed(site, [
    ...texts.map((condition) => ({ kind: "diagnosis", condition })),
    { kind: "lab", analyte: "Creatinine", value: "71", unit: "µmol/L", collected: "2025-03-17" },
  ]);
  await site.open("/results?patient=ana");
  await site.page.getByText("Export").click();
  const [download] = await Promise.all([site.page.waitForEvent("download"), site.page.getByText("CSV").click()]);
  const [table, control] = ["export", "control"].map((name) => join(site.folder, `${name}.csv`));
  await download.saveAs(table);
  const exported = await readFile(table, "utf8");
  assert(exported.startsWith("\ufefffact,"));
  // Without its apostrophes the same table must run formulas, or this test proves nothing.
  await writeFile(control, exported.replaceAll("'", ""));

  for (const separator of SEPARATORS) {
    // Quoted by `"`, in UTF-8, from the first line. The last option evaluates formulas.
    const filter = `CSV:${separator.charCodeAt(0)},34,76,1,,1033,false,false,false,false,false,,true`;
    const profile = `-env:UserInstallation=${pathToFileURL(join(site.folder, "profile"))}`;
    run("soffice", profile, `--infilter=${filter}`, "--convert-to", "fods", "--outdir", site.folder, table, control);
    const opened = (file) => readFile(file.replace(/csv$/, "fods"), "utf8");
    assert((await opened(control)).includes("table:formula"), `the control with ${JSON.stringify(separator)}`);
    assert(!(await opened(table)).includes("table:formula"), `a formula with ${JSON.stringify(separator)}`);
    assert((await opened(table)).includes("µmol/L"));
  }
});

test("an export says that it leaves out an unconfirmed scan, until that is confirmed", async (context) => {
  const { page, faults, folder, store, open } = await start(context);
  const paper = await page.context().browser().newPage({ viewport: { width: 1500, height: 700 } });
  const rows = report("Ana Example", "2025-03-17", "4.4").replace(/ {2,}/g, "\t");
  await paper.setContent(`<pre style="margin: 60px; font: 30px/1.6 sans-serif; tab-size: 240px">${rows}`);
  await paper.screenshot({ path: join(folder, "scan.png") });
  await addPatient(page, "ana");
  await page.locator("[type=file]").setInputFiles(join(folder, "scan.png"));
  await page.getByText(/admitted, /).waitFor();

  for (const format of ["csv", "fhir", "summary"]) {
    const exported = chartgate("export", "--patient", "ana", "--format", format, ...store);
    assert.match(exported, /Sodium \(fact \d+\) is left out: it was read by OCR|read by OCR.*Sodium/, format);
    assert.doesNotMatch(exported, /mmol/, format);
    if (format === "summary") continue;
    await writeFile(join(folder, "export"), exported);
    assert.match(chartgate("import", join(folder, "export"), ...store), /0 admitted.* 0 unreadable/, format);
  }
  await open("/export?patient=ana&format=csv");
  await page.getByText("This export leaves out").waitFor();
  await inspect(page);
  await page.getByRole("link", { name: "Check them against the page" }).click();
  await click(page, /Yes, confirm/);
  assert.doesNotMatch(chartgate("export", "--patient", "ana", "--format", "csv", ...store), /left out/);
  assert.deepEqual(faults, []);
});

test("ten years print on two or three named pages, from the page and the command", async (context) => {
  const site = await start(context);
  const { page, folder, store } = site;
  const names = ["Sodium", "Potassium", "Chloride", "Glucose", ...Array.from({ length: 36 }, (_, n) => `Marker ${n}`)];
  const ranges = { Sodium: [135, 145], Potassium: [3.5, 5.1], Chloride: [98, 107], Glucose: [3.9, 5.5] };
  // Half of the tests climb out of their range.
  const results = names.flatMap((analyte, index) =>
    Array.from({ length: 20 }, (_, half) => {
      const [low, high] = ranges[analyte] ?? [10, 20];
      const value = (low + (high - low) * (0.5 + (index % 2) * half * 0.04)).toFixed(1);
      const collected = `${2015 + Math.floor(half / 2)}-0${1 + (half % 2) * 6}-15`;
      return { kind: "lab", analyte, value, unit: "mmol/L", ref_low: low, ref_high: high, collected };
    }),
  );
  await feed(site, [...results, { kind: "medication", drug: "Metformin", dose: "500 mg", start: "2019-05-02" }]);
  chartgate("patient", "confirm", "--patient", "ana", "--name", "Ana Example", ...store);

  const print = async () => {
    await page.emulateMedia({ media: "print" });
    await page.pdf({ path: join(folder, "summary.pdf"), format: "A4" });
    return run("pdftotext", join(folder, "summary.pdf"), "-").split("\f").slice(0, -1);
  };
  await site.open("/summary?patient=ana");
  await inspect(page);
  assert.equal(await page.locator(".summary .spark").count(), 20);
  const pages = await print();
  assert([2, 3].includes(pages.length), `${pages.length} pages`);
  assert(pages.every((text) => text.includes("Ana Example")));
  assert.match(pages[0], /Metformin 500 mg/);

  const exported = chartgate("export", "--patient", "ana", "--format", "summary", ...store);
  await writeFile(join(folder, "summary.html"), exported);
  await page.goto(pathToFileURL(join(folder, "summary.html")).href);
  assert.deepEqual(await print(), pages);
  assert.deepEqual(site.faults, []);
});
