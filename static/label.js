// The labelling page: keys, the active criterion, and what to say when an answer could not be saved.
const one = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

let justAnswered = null; // the criterion that R gives a reason for, though the next one is already active
let waiting = false;

function activate(criterion) {
  if (!criterion) return;
  one(".criterion.active")?.classList.remove("active");
  criterion.classList.add("active");
  criterion.scrollIntoView({ block: "nearest" });
}

function pick(radio, { moveOn }) {
  if (!radio) return;
  radio.checked = true;
  justAnswered = radio.closest(".criterion");
  activate((moveOn && justAnswered.nextElementSibling) || justAnswered);
  if (!unanswered()) one("#problem").hidden = true;
}

function stepLevel(criterion, by) {
  const radios = all("[data-digit]", criterion);
  const now = radios.findIndex((radio) => radio.checked);
  pick(radios.at(now < 0 ? Math.min(by, 0) : (now + by) % radios.length), { moveOn: false });
}

function giveReason(criterion) {
  const box = one("textarea", criterion);
  box.hidden = false;
  box.focus();
}

function unanswered() {
  return all(".criterion").find((criterion) => !one(":checked", criterion));
}

function complain(text, { signIn = false } = {}) {
  const problem = one("#problem");
  if (!problem) return;
  one("span", problem).textContent = text;
  one("a", problem).hidden = !signIn;
  problem.hidden = false;
}

function focusItem() {
  one("[data-item]")?.focus({ preventScroll: true });
}

function actionFor(event) {
  // On a Russian or Arabic keyboard, a letter key goes by its place.
  const key = (/^[\x20-\x7e]+$/.test(event.key) ? event.key : event.code.replace(/^Key/, "")).toLowerCase();
  const active = one(".criterion.active");
  const button = one(`[data-key="${CSS.escape(key)}"]`);
  if (event.target.matches("textarea")) {
    if (key === "escape") return focusItem;
    return key === "enter" && !event.shiftKey && (() => button.click());
  }
  if (key === "enter" && event.target.matches("a, button")) return null;
  if (button) return () => button.click();
  if (!active || one(":popover-open")) return null;
  // On a French keyboard the digit keys give other characters unless Shift is held.
  const digit = /^\d$/.test(key) ? key : event.code.match(/^Digit(\d)$/)?.[1];
  if (digit) return () => pick(one(`[data-digit="${digit}"]`, active), { moveOn: true });
  const moveTo = (criterion) => () => {
    justAnswered = null;
    activate(criterion);
  };
  return {
    arrowup: moveTo(active.previousElementSibling),
    arrowdown: moveTo(active.nextElementSibling),
    arrowleft: () => stepLevel(active, -1),
    arrowright: () => stepLevel(active, 1),
    x: () => pick(one('[value="na"]', active), { moveOn: true }),
    r: () => giveReason(justAnswered ?? active),
  }[key];
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const action = actionFor(event);
  if (!action) return;
  event.preventDefault();
  // A key held down, or pressed before the next item is on screen, must not score what nobody has read.
  if (!waiting && (!event.repeat || event.key.startsWith("Arrow"))) action();
});

document.addEventListener("click", ({ target }) => {
  if (target.matches("input[type=radio]")) pick(target, { moveOn: true });
  if (target.closest(".reason")) giveReason(target.closest(".criterion"));
  if (target.matches("[popovertarget]")) focusItem();
});

// The second click of a double click would land on the next item's button.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest(".actions")) {
    event.preventDefault();
    event.stopPropagation();
  }
}, { capture: true });

document.addEventListener("htmx:configRequest", (event) => {
  const { verb, formData } = event.detail;
  if (verb !== "post") return;
  const missing = !formData.has("skip") && unanswered();
  if (missing) {
    event.preventDefault();
    activate(missing);
    complain(`Pick a level for ${one("legend", missing).textContent} first.`);
  }
  // Signing in again, in another tab, changes the token.
  const token = document.cookie.match(/(?:^|; )csrftoken=([^;]+)/)?.[1];
  if (token) formData.set("csrfmiddlewaretoken", token);
});

document.addEventListener("htmx:beforeSend", ({ detail: { xhr } }) => {
  waiting = true;
  xhr.addEventListener("loadend", () => {
    waiting = false;
    if (xhr.status === 200) {
      justAnswered = null;
      scrollTo(0, 0);
      focusItem();
    } else if (xhr.status === 422) complain(xhr.responseText);
    else if (xhr.status === 401) complain("Not saved: your sign-in has expired. Your answer is still here.", { signIn: true });
    else if (xhr.status === 0) complain("Not saved: the server could not be reached. Your answer is still here; submit it again.");
    else complain(`Not saved: the server answered ${xhr.status}. Your answer is still here; submit it again.`);
  });
});

focusItem();
