// Takes the pictures that the manual shows: node tests/browser/screenshot.js FOLDER

import { join } from "node:path";

import { launch, serve, signIn } from "./harness.js";

const [server, browser] = await Promise.all([serve("demo"), launch()]);
try {
  const screen = { viewport: { width: 1280, height: 750 }, deviceScaleFactor: 1.5 };
  const { page } = await signIn(browser, server.link, screen);
  await page.goto(new URL("/review", server.link).href);
  const address = await page.getByRole("link", { name: /LDL Cholesterol/ }).evaluate((link) => link.href);
  await page.goto(address, { waitUntil: "networkidle" });
  await page.screenshot({ path: join(process.argv[2], "review.png") });
  await page.goto(new URL("/summary?patient=demo-ana", server.link).href);
  const { x, y, width } = await page.locator(".summary").boundingBox();
  const clip = { x, y, width, height: 595 };
  await page.screenshot({ path: join(process.argv[2], "summary.png"), clip, fullPage: true });
} finally {
  await Promise.all([browser.close(), server.stop()]);
}
