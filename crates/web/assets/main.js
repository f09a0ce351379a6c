// Every listener is on the document, since pages are swapped in beneath it.

import { startDrawing } from "./drawing.js";
import { focusField, onKey } from "./keys.js";
import { follow, isBusy, reveal, submit } from "./navigation.js";
import { upload } from "./upload.js";

const on = (type, listener, options) => document.addEventListener(type, listener, options);
const uploadForm = () => document.querySelector("form.upload");

on("keydown", onKey);
on("pointerdown", startDrawing);

on("click", (event) => {
  // The second click of a double click would land on whatever the first one brought up.
  if (event.detail > 1 && event.target.closest("form[method=post] button")) event.preventDefault();
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (!menu.contains(event.target) || event.target.closest("a")) menu.open = false;
  }
  if (event.target.closest("[data-print]")) print();
  const link = event.target.closest("a[data-swap]");
  if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    if (!isBusy()) follow(link.getAttribute("href"));
  }
});

on("submit", (event) => {
  // Only a signed-in form has a token. Signing out reloads, which leaves nothing of the record in the page.
  if (event.target.elements.token && !event.target.matches(".account")) {
    event.preventDefault();
    submit(event.target, event.submitter);
  }
});

const isTypedIn = (details) => details.contains(document.activeElement.form ?? null);
on("toggle", ({ target }) => target.open && !isTypedIn(target) && focusField(target), { capture: true });

on("change", ({ target }) => {
  if (target.matches("[type=file]")) {
    upload(target.form, [...target.files]);
    target.value = "";
  }
});

for (const type of ["dragover", "dragleave", "drop"]) {
  on(type, (event) => {
    if (!uploadForm()) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop" && event.dataTransfer.files.length) upload(uploadForm(), [...event.dataTransfer.files]);
  });
}

addEventListener("popstate", () => location.hash || location.reload());
document.querySelector("form[data-automatic]")?.submit();
reveal();
