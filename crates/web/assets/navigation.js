// Swaps pages in without a reload. A form that fails keeps what was typed, and shows why.

let busy = false;

/** While a page is on its way, keys and forms are ignored, so that nobody decides an item that they have not seen. */
export const isBusy = () => busy;

export const parse = (html) => new DOMParser().parseFromString(html, "text/html");

/** The server's own words for a failure. */
export function problemIn(page, status) {
  if (status === 401) return "You are signed out. Run `chartgate sign-in` for a fresh link, then try again.";
  return page.querySelector("[data-problem]")?.textContent ?? `The server answered ${status}. Try again.`;
}

export const UNREACHABLE = "The server cannot be reached. Check that it is running, then try again.";

export async function follow(address) {
  if (await load(address, {})) location.assign(address);
}

export async function submit(form, button) {
  if (busy) return;
  const body = new URLSearchParams(new FormData(form, button));
  // A control named `action` hides the form's own property.
  const problem = await load(form.getAttribute("action"), { method: "POST", body });
  if (!problem) return;
  form.querySelector(".problem")?.remove();
  const message = Object.assign(document.createElement("p"), { className: "problem", textContent: problem });
  message.setAttribute("role", "alert");
  form.append(message);
  message.scrollIntoView({ block: "nearest" });
  form.refused = button;
  // Where letters choose verdicts, the next one must not be typed into the reason.
  const wantsReason = /reason/.test(problem) && form.elements.reason;
  form.wantsReason = wantsReason && form.querySelector("button[data-key]") !== null;
  if (form.wantsReason) message.append(" Press Enter to type one.");
  else if (wantsReason) form.elements.reason.focus();
}

/** Brings the current row, cell and crop into view. */
export function reveal() {
  for (const list of document.querySelectorAll(".queue, .document aside")) {
    const current = list.querySelector("[aria-current]")?.getBoundingClientRect();
    const frame = list.getBoundingClientRect();
    if (current && (current.top < frame.top + 60 || current.bottom > frame.bottom - 60)) {
      list.scrollTop += current.top - frame.top - frame.height / 2;
    }
  }
  for (const crop of document.querySelectorAll(".crop, .paper")) {
    const cell = crop.querySelector(".cell")?.getBoundingClientRect();
    if (cell) crop.scrollLeft += cell.right - crop.getBoundingClientRect().right + 70;
  }
  const chosen = document.querySelector(".chosen")?.getBoundingClientRect();
  if (chosen && (chosen.top < 80 || chosen.bottom > innerHeight - 40)) scrollBy(0, chosen.top - innerHeight / 2);
}

/** Gives the problem, if there was one. */
async function load(address, request) {
  busy = true;
  document.body.setAttribute("aria-busy", "true");
  try {
    const response = await fetch(address, request);
    const page = parse(await response.text());
    if (!response.ok) return problemIn(page, response.status);
    show(page, new URL(response.url));
    return null;
  } catch {
    return UNREACHABLE;
  } finally {
    busy = false;
    document.body.removeAttribute("aria-busy");
  }
}

function show(page, address) {
  const stays = address.pathname === location.pathname;
  const scrolled = ".queue, .document aside";
  const offset = document.querySelector(scrolled)?.scrollTop ?? 0;
  document.title = page.title;
  document.body.replaceChildren(...page.body.childNodes);
  history[stays ? "replaceState" : "pushState"](null, "", address);
  if (stays) document.querySelector(scrolled)?.scrollTo(0, offset);
  if (!stays || !["row", "box"].some((name) => address.searchParams.has(name))) scrollTo(0, 0);
  const form = "details[data-focus] .fields";
  const wanted = [`${form} input:invalid`, `${form} input`, ".document [aria-current] a", "main"];
  wanted.map((selector) => document.querySelector(selector)).find(Boolean).focus({ preventScroll: true });
  reveal();
  if (address.searchParams.has("box")) document.querySelector(scrolled)?.scrollTo(0, 0);
}
