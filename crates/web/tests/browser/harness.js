// Starts chartgate and Chromium for a test. CHARTGATE and CHROMIUM name other programs than the usual ones.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

import axe from "axe-core";
import { chromium } from "playwright-core";

const PROGRAM =
  process.env.CHARTGATE ?? fileURLToPath(new URL("../../../../target/release/chartgate", import.meta.url));

export const DESKTOP = { width: 1280, height: 800 };
export const PHONE = { width: 375, height: 740 };

/** Runs a command that must succeed, and gives what it printed. */
export const chartgate = (...command) => execFileSync(PROGRAM, command, { encoding: "utf8", stdio: "pipe" });

/** Starts `demo` or `serve`. Only the demo gives a sign-in link. */
export async function serve(command, ...options) {
  const child = spawn(PROGRAM, [command, "--json", "--listen", "0", ...options], { stdio: ["ignore", "pipe", "pipe"] });
  const said = [];
  const started = await new Promise((resolve, reject) => {
    createInterface({ input: child.stdout }).once("line", (line) => resolve(JSON.parse(line)));
    createInterface({ input: child.stderr }).on("line", (line) => said.push(line));
    child.on("error", reject).on("close", () => reject(new Error(`chartgate stopped:\n${said.join("\n")}`)));
  });
  return { ...started, stop: () => child.kill() && once(child, "close") };
}

export const signInLink = (...options) => JSON.parse(chartgate("sign-in", "--json", ...options)).link;

/** A signed-in page on the demo, or on a new store. `store` has the options that name that to a command. */
export async function start(context, command = "serve") {
  const folder = await mkdtemp(join(tmpdir(), "chartgate-"));
  const store = command === "demo" ? [] : ["--data", join(folder, "data"), "--key-file", join(folder, "key")];
  const [server, browser] = await Promise.all([serve(command, ...store), launch()]);
  context.after(async () => {
    await Promise.all([browser.close(), server.stop()]);
    await rm(folder, { recursive: true });
  });
  const link = server.link ?? signInLink(...store);
  const { page, faults } = await signIn(browser, link);
  return { page, faults, folder, store, open: (path) => page.goto(new URL(path, link).href) };
}

export function launch() {
  const onPath = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium"));
  const executablePath = process.env.CHROMIUM ?? onPath.find((path) => existsSync(path));
  assert(executablePath, "install Chromium, or name it in CHROMIUM");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** A signed-in page. `faults` collects script errors and whatever the content security policy refused. */
export async function signIn(browser, link, options = {}) {
  const page = await browser.newPage({ viewport: DESKTOP, ...options });
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => /Content Security Policy/.test(message.text()) && faults.push(message.text()));
  await page.goto(link, { waitUntil: "commit" });
  await page.getByRole("button", { name: "Sign out" }).waitFor();
  await page.waitForLoadState();
  return { page, faults };
}

/** Presses a key, and waits for what it set off. */
export async function press(page, key) {
  await page.keyboard.press(key);
  await settled(page);
}

export const settled = (page) => page.locator("body:not([aria-busy])").waitFor();

/** Fails on any violation that axe-core finds in either theme, and on a page that is wider than its window. */
export async function inspect(page) {
  await page.evaluate(axe.source);
  for (const [colorScheme, viewport] of [["dark", PHONE], ["light", DESKTOP]]) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize(viewport);
    const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"], preload: false }));
    const found = violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`);
    assert.deepEqual(found, [], `${page.url()} in ${colorScheme}`);
    assert(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${page.url()} is too wide`);
  }
}
