// Drawing a box on a document's page opens the form for a missed result there.

import { follow, isBusy } from "./navigation.js";

/** In pixels. Anything smaller is a click. */
const DRAG_MIN = 6;

export function startDrawing(down) {
  const paper = down.target.closest("[data-draw]");
  // A finger scrolls the page; it taps a line, or chooses one in the form.
  if (!paper || down.button !== 0 || down.pointerType === "touch" || isBusy()) return;
  const sheet = paper.querySelector("svg");
  const box = document.createElementNS(sheet.namespaceURI, "rect");
  box.setAttribute("class", "cell chosen");
  const start = pointOn(sheet, down);
  const done = new AbortController();
  const on = (type, listener) => document.addEventListener(type, listener, { signal: done.signal });
  let sides;
  down.preventDefault();

  on("pointermove", (move) => {
    if (!sides && Math.hypot(move.clientX - down.clientX, move.clientY - down.clientY) < DRAG_MIN) return;
    // With the pointer captured, letting go over a row does not click it.
    paper.setPointerCapture(move.pointerId);
    const end = pointOn(sheet, move);
    const [x, y] = [Math.min(start.x, end.x), Math.min(start.y, end.y)];
    const [width, height] = [Math.max(Math.abs(start.x - end.x), 1), Math.max(Math.abs(start.y - end.y), 1)];
    for (const [name, value] of Object.entries({ x, y, width, height })) box.setAttribute(name, value);
    sides = [x, y, x + width, y + height];
    sheet.append(box);
  });
  on("pointercancel", () => {
    done.abort();
    box.remove();
  });
  on("pointerup", () => {
    done.abort();
    if (sides) follow(`${paper.dataset.draw}&box=${sides.map((side) => side.toFixed(1))}`);
  });
}

/** In the page's own points, and within it. */
function pointOn(sheet, { clientX, clientY }) {
  const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(sheet.getScreenCTM().inverse());
  const { width, height } = sheet.viewBox.baseVal;
  const within = (value, limit) => Math.min(Math.max(value, 0), limit - 1);
  return { x: within(x, width), y: within(y, height) };
}
