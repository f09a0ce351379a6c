// Takes the picture of the review page that the README shows: node tests/browser/screenshot.js FILE

import { launch, serve, signIn } from "./harness.js";

const [server, browser] = await Promise.all([serve("demo"), launch()]);
try {
  const screen = { viewport: { width: 1280, height: 750 }, deviceScaleFactor: 1.5 };
  const { page } = await signIn(browser, server.link, screen);
  await page.goto(new URL("/review", server.link).href);
  const address = await page.getByRole("link", { name: /LDL Cholesterol/ }).evaluate((link) => link.href);
  await page.goto(address, { waitUntil: "networkidle" });
  await page.screenshot({ path: process.argv[2] });
} finally {
  await Promise.all([browser.close(), server.stop()]);
}
