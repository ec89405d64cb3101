// The labelling page: keys, and the active criterion.
import { startItem } from "./clock.js";
import { all, keepExclusive, one, onKey } from "./dom.js";
import { complain, edited, leaving, submitted, submitting, watch } from "./saving.js";

let justAnswered = null; // the criterion that R gives a reason for, though the next one is already active
let waiting = false;
let clickedIn = null;

const lacksLevel = (criterion) => !criterion.matches(".note") && !one(":checked", criterion);
const lacksText = (criterion) => one("[aria-required]", criterion)?.value.trim() === "";
const unfinished = () => all(".criterion").find((criterion) => lacksLevel(criterion) || lacksText(criterion));
const focusItem = () => one("[data-item]")?.focus({ preventScroll: true });

function activate(criterion) {
  if (!criterion?.matches(".criterion")) return;
  one(".criterion.active")?.classList.remove("active");
  criterion.classList.add("active");
  criterion.scrollIntoView({ block: "nearest" });
}

function write(within) {
  const box = one("textarea", within);
  box.hidden = false;
  box.focus();
  box.scrollIntoView({ block: "nearest" });
}

// Where several levels can be picked, or a reason is still owed, the criterion stays active.
function picked(input, { moveOn }) {
  keepExclusive(input);
  justAnswered = input.closest(".criterion");
  activate(justAnswered);
  if (moveOn && input.checked && !input.matches("[type=checkbox][data-digit]")) {
    if (lacksText(justAnswered)) write(justAnswered);
    else activate(justAnswered.nextElementSibling);
  }
  if (!unfinished()) one("#problem:not([data-unsaved])")?.setAttribute("hidden", "");
}

function pick(input, { moveOn = true } = {}) {
  if (!input) return;
  input.checked = input.type === "radio" || !input.checked;
  picked(input, { moveOn });
  edited();
}

function stepLevel(criterion, by) {
  const inputs = all("[data-digit]", criterion);
  const now = inputs.findIndex((input) => (input.type === "radio" ? input.checked : input === document.activeElement));
  const next = inputs.at(now < 0 ? Math.min(by, 0) : (now + by) % inputs.length);
  if (next?.type === "radio") pick(next, { moveOn: false });
  else next?.focus();
}

// Enter in a box goes on to what is still to do, and submits only when nothing is.
function leaveBox(box, submit) {
  const next = unfinished();
  if (!next || next.contains(box)) return submit.click();
  focusItem();
  activate(next);
  if (!lacksLevel(next)) write(next);
}

function actionFor(key, { target, shiftKey }) {
  const active = one(".criterion.active");
  const button = one(`[data-key="${CSS.escape(key)}"]:not([hidden] *)`);
  if (target.matches("textarea")) {
    if (key === "escape") return focusItem;
    return key === "enter" && !shiftKey && (() => leaveBox(target, button));
  }
  if (key === "enter" && target.matches("a, button")) return null;
  if (button) return () => button.click();
  if (!active || one(":popover-open")) return null;
  if (/^\d$/.test(key)) return () => pick(one(`[data-digit="${key}"]`, active));
  const moveTo = (criterion) => () => {
    justAnswered = null;
    activate(criterion);
  };
  return {
    arrowup: moveTo(active.previousElementSibling),
    arrowdown: moveTo(active.nextElementSibling),
    arrowleft: () => stepLevel(active, -1),
    arrowright: () => stepLevel(active, 1),
    x: () => pick(one('[value="na"]', active)),
    n: () => pick(one('[value="none"]', active)),
    r: () => write(active.matches(".note") ? active : (justAnswered ?? active)),
    f: () => one("[name=flag]").click(),
  }[key];
}

function begin() {
  justAnswered = null;
  watch();
  startItem();
  scrollTo(0, 0);
  focusItem();
}

// A key pressed before the next item is on screen must not score what nobody has read.
onKey((key, event) => {
  const action = actionFor(key, event);
  return action && (() => waiting || action());
});

document.addEventListener("input", ({ target }) => {
  if (target.matches(".criterion input")) picked(target, { moveOn: true });
  if (target.matches("[name=flag]:checked")) write(target.closest(".flag"));
  edited();
});

document.addEventListener("click", ({ target }) => {
  if (target.closest(".reason")) write(target.closest(".criterion"));
  if (target.closest(".examples")) document.body.classList.toggle("show-examples");
  if (target.closest("[popovertarget], .examples, #break")) focusItem();
});

// Long guidelines take the focus, so that the keys scroll them.
document.addEventListener("toggle", ({ target, newState }) => (newState === "open" ? target.focus() : focusItem()), { capture: true });

// The second click of a double click would land on the next item's button.
document.addEventListener("click", (event) => {
  const buttons = event.target.closest(".actions");
  if (buttons && event.detail > 1 && buttons !== clickedIn) {
    event.preventDefault();
    event.stopPropagation();
  } else clickedIn = buttons;
}, { capture: true });

document.addEventListener("submit", (event) => {
  if (!event.target.matches(".rubric")) return;
  const missing = event.submitter.name !== "skip" && unfinished();
  if (!missing) return submitting(event.submitter);
  event.preventDefault();
  event.stopPropagation();
  activate(missing);
  const name = one("legend", missing).textContent;
  if (lacksLevel(missing)) return complain(`Pick a level for ${name} first.`);
  complain(`${name} needs ${missing.matches(".note") ? "a note" : "a reason"} first.`);
  write(missing);
}, { capture: true });

document.addEventListener("htmx:beforeSend", ({ detail: { xhr, elt } }) => {
  const isAnswer = elt.matches("form");
  if (!isAnswer) leaving();
  waiting = true;
  xhr.addEventListener("loadend", () => {
    waiting = false;
    if (isAnswer) submitted(elt, xhr.status, xhr.responseText);
    if (xhr.status === 200) begin();
    else if (!isAnswer) complain("Could not go back: the server did not answer.", { signIn: xhr.status === 401 });
  });
});

begin();
