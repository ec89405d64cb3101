// Active time on an item, and the length of a sitting.
import { one } from "./dom.js";

const MINUTE = 60_000;
const IDLE = 2 * MINUTE; // Time stops counting this long after the last key, scroll or movement.
const BREAK = 5 * MINUTE;
const sitting = one("#sitting");
const length = sitting.dataset.minutes * MINUTE;
const STORED = `anchorline sitting ${location.pathname.split("/")[2]}`;

let lastInput = Date.now();
let countedTo = lastInput;
let visible = !document.hidden;
let { breakAt, seenAt } = JSON.parse(localStorage.getItem(STORED)) ?? { breakAt: 0, seenAt: 0 };

// Adds the time since the last call to the form, which sends it with each draft and with the answer.
export function countTime() {
  const now = Date.now();
  const input = one("[name=milliseconds]");
  if (input && visible) input.value = Number(input.value) + Math.max(0, Math.min(now, lastInput + IDLE) - countedTo);
  countedTo = now;
}

function showSitting() {
  if (!length) return;
  const resting = Date.now() - seenAt > BREAK;
  const left = resting ? length : breakAt - Date.now();
  const working = Boolean(one("[data-item]"));
  sitting.textContent = !working ? "" : left > 0 ? `break in ${Math.ceil(left / MINUTE)} min` : "time for a break";
  one("#break").hidden = left > 0 || !working;
  localStorage.setItem(STORED, JSON.stringify({ breakAt, seenAt }));
}

function noteInput() {
  countTime();
  lastInput = Date.now();
  if (lastInput - seenAt > BREAK) breakAt = lastInput + length;
  seenAt = lastInput;
}

export function startItem() {
  countedTo = Date.now();
  noteInput();
  showSitting();
}

for (const type of ["keydown", "pointerdown", "pointermove", "wheel"]) addEventListener(type, noteInput, { capture: true, passive: true });
document.addEventListener("visibilitychange", () => {
  countTime();
  visible = !document.hidden;
});
one("#break button").addEventListener("click", () => {
  breakAt = Date.now() + 10 * MINUTE;
  showSitting();
});
setInterval(showSitting, 10_000);
