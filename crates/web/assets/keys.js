// A letter presses the control that names it in `data-key`.

import { isBusy } from "./navigation.js";

const SAME = { ArrowRight: "j", ArrowLeft: "k", s: "j" };

export function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const { target } = event;
  if (event.key === "Escape") {
    const open = target.closest("details[open]") ?? document.querySelector(".menu[open]");
    open?.removeAttribute("open");
    (open?.querySelector("summary") ?? document.querySelector("main")).focus({ preventScroll: true });
  } else if (event.key === "Enter" && reasonAskedFor(target)) {
    event.preventDefault();
    reasonAskedFor(target).focus();
  } else if (target.matches("input:not([type=checkbox]), select")) {
    // Enter, after a reason was asked for, tries the same verdict again.
    if (event.key === "Enter" && target.name === "reason" && target.form.refused) {
      event.preventDefault();
      target.form.refused.click();
    }
  } else {
    const key = SAME[event.key] ?? event.key.toLowerCase();
    const control = [...document.querySelectorAll("[data-key]")].find((control) => control.dataset.key === key);
    if (control) event.preventDefault();
    // A key that is held down decides one item, not the whole queue.
    if (control && !isBusy() && !(event.repeat && control.matches("button, summary"))) press(control);
  }
}

/** The field, if a verdict was refused for want of a reason and the cursor has not moved since. */
function reasonAskedFor(target) {
  const form = [...document.forms].find((form) => form.wantsReason);
  return form && (target === form.refused || target.matches("main, body")) ? form.elements.reason : null;
}

export function focusField(details) {
  const field = details.querySelector("[data-focus]") ?? details.querySelector("input:not([type=hidden])");
  field?.focus();
  field?.select();
}

function press(control) {
  if (control.matches("input")) {
    control.focus();
  } else if (control.matches("summary")) {
    // At once, and not on the toggle event, so that the next letter lands in the field.
    control.parentElement.open = true;
    focusField(control.parentElement);
  } else {
    control.click();
  }
}
