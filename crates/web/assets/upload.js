// Sends reports one at a time, and adds up what became of them.

import { UNREACHABLE, parse, problemIn } from "./navigation.js";

let sending = Promise.resolve();
let waiting = 0;

export function upload(form, files) {
  const section = document.querySelector("#uploads");
  const picker = form.querySelector("[type=file]");
  const batch = files.map((file) => ({ file, line: line(file.name, "Waiting…") }));
  section.hidden = false;
  section.querySelector("ul").append(...batch.map(({ line }) => line));
  waiting += batch.length;
  tally(section);
  sending = sending.then(async () => {
    const several = "unnamed" in picker.dataset && batch.length > 1 && (await namesSeveral(form, batch));
    for (const entry of batch) {
      await file(form, entry, several ? { several: "1" } : {});
      waiting -= 1;
      tally(section);
    }
    await refresh();
  });
}

/** A patient with no name takes it from their first report, so the server first looks at the whole batch. */
async function namesSeveral(form, batch) {
  let seen = {};
  for (const { file, line } of batch) {
    line.querySelector("small").textContent = "Checking whose it is…";
    try {
      const answer = JSON.parse(await send(form, "/upload/survey", file, { seen: JSON.stringify(seen) }));
      if (answer.several) return true;
      seen = answer.seen;
    } catch (error) {
      // A file that cannot be read names nobody. After any other failure, nothing is known, so nothing is adopted.
      if (!error.unreadable) return true;
    }
  }
  return false;
}

async function file(form, entry, fields) {
  const { name } = entry.file;
  const show = (next) => {
    entry.line.replaceWith(next);
    entry.line = next;
  };
  show(line(name, "Reading…"));
  try {
    show(parse(await send(form, "/upload", entry.file, fields)).querySelector("li"));
  } catch (error) {
    show(line(name, error.message));
    entry.line.dataset.failed = "1";
    const chip = Object.assign(document.createElement("span"), { className: "chip bad", textContent: "Not filed" });
    entry.line.append(chip);
  }
  entry.line.querySelector("[data-password]")?.addEventListener("submit", async (event) => {
    event.preventDefault();
    await file(form, entry, { ...fields, password: event.target.querySelector("input").value });
    tally(document.querySelector("#uploads"));
    await refresh();
  });
}

async function send(form, address, file, fields) {
  const limit = Number(form.querySelector("[type=file]").dataset.bytesMax);
  if (file.size > limit) throw unreadable(`The file is larger than ${limit >> 20} MB; split it into smaller files.`);
  const header = new URLSearchParams({ ...Object.fromEntries(new FormData(form)), name: file.name, ...fields });
  const request = { method: "POST", body: file, headers: { "X-Form": header.toString() } };
  const response = await fetch(address, request).catch(() => {
    throw new Error(`It could not be sent. If it is a folder, drop the files in it. Otherwise: ${UNREACHABLE}`);
  });
  const text = await response.text();
  if (response.ok) return text;
  const problem = problemIn(parse(text), response.status);
  throw [413, 415, 422].includes(response.status) ? unreadable(problem) : new Error(problem);
}

const unreadable = (message) => Object.assign(new Error(message), { unreadable: true });

function line(name, state) {
  const [item, text, small] = ["li", "div", "small"].map((tag) => document.createElement(tag));
  small.textContent = state;
  text.append(name, small);
  item.append(text);
  return item;
}

function tally(section) {
  const lines = [...section.querySelectorAll("li")];
  const sum = (name) => lines.reduce((total, line) => total + Number(line.dataset[name] ?? 0), 0);
  const done = lines.length - waiting;
  const totals = ["admitted", "held", "missed"].map((name) => `${sum(name)} ${name}`);
  if (sum("questions") > 0) totals.push(`${sum("questions")} open ${sum("questions") === 1 ? "question" : "questions"}`);
  if (sum("failed")) totals.push(`${sum("failed")} not filed`);
  section.querySelector("h2").textContent = waiting ? `Reading ${done + 1} of ${lines.length}…` : totals.join(", ");
  Object.assign(section.querySelector("progress"), { max: lines.length, value: done, hidden: !waiting });
  const [results, review] = section.querySelectorAll("header a");
  results.hidden = waiting > 0 || sum("held") > 0 || sum("admitted") === 0;
  review.hidden = waiting > 0 || sum("held") === 0;
}

/** Brings the counts, the patient's name and the list of documents up to date. */
async function refresh() {
  const response = await fetch(location.href).catch(() => null);
  if (!response?.ok) return;
  const page = parse(await response.text());
  for (const part of [".bar", "main > .heading", "#filed"]) {
    const fresh = page.querySelector(part);
    if (fresh) document.querySelector(part)?.replaceWith(fresh);
  }
}

addEventListener("beforeunload", (event) => waiting > 0 && event.preventDefault());
