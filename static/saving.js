// Drafts and answers on their way to the server. Whatever it has not confirmed is also kept in this browser,
// and is tried again until it has. The server stores an answer once, however often it arrives.
import { countTime } from "./clock.js";
import { all, one } from "./dom.js";

const PAUSE = 700; // between the last edit and its draft
const RETRY = 2000;
const KEPT = 7 * 24 * 3600_000;
const PREFIX = "anchorline unsent ";
const CAUSES = { 0: "the server could not be reached", 503: "the server’s database is away or busy", 507: "the server’s disk is full" };

let form = null;
let timer = null;
let confirmed = 0; // the revision that the server has
let unsentButton = null; // Submit or Skip, once pressed and until it has gone through

const revision = () => Number(form.elements.revision.value);
const backupKey = (of = form) => PREFIX + of.dataset.backup;
const status = (text) => (one("#saved").textContent = text);

export function complain(text, { signIn = false, unsaved = false } = {}) {
  const problem = one("#problem");
  if (!problem) return;
  if (one("span", problem).textContent !== text) one("span", problem).textContent = text;
  one("a", problem).hidden = !signIn;
  problem.hidden = false;
  problem.toggleAttribute("data-unsaved", unsaved);
}

function later(action, delay) {
  clearTimeout(timer);
  timer = setTimeout(action, delay);
}

function tryAgain() {
  if (unsentButton) form.requestSubmit(unsentButton);
  else saveDraft();
}

function failed(code) {
  const signIn = code === 401 || code === 403;
  const why = signIn ? "your sign-in has expired" : (CAUSES[code] ?? `the server answered ${code}`);
  complain(`Not saved: ${why}. Your answer is still here, and will be sent as soon as it can be.`, { signIn, unsaved: true });
  status("Not saved");
  later(tryAgain, RETRY);
}

function backUp() {
  const values = [...new FormData(form)].filter(([name]) => name !== "csrfmiddlewaretoken");
  localStorage.setItem(backupKey(), JSON.stringify({ at: Date.now(), values, button: unsentButton?.dataset.key }));
}

function refresh() {
  countTime();
  // Signing in again, in another tab, changes the token.
  const token = document.cookie.match(/(?:^|; )csrftoken=([^;]+)/)?.[1];
  if (token) form.elements.csrfmiddlewaretoken.value = token;
}

async function saveDraft() {
  if (!form || revision() <= confirmed) return;
  refresh();
  const [of, sent, body] = [form, revision(), new URLSearchParams(new FormData(form))];
  const request = { method: "POST", body, headers: { "HX-Request": "true" }, keepalive: String(body).length < 60_000 };
  const reply = await fetch(of.dataset.draft, request).catch(() => ({ status: 0 }));
  const isLatest = sent === Number(of.elements.revision.value);
  if (of === form && unsentButton) return;
  if (reply.status === 204 && isLatest) localStorage.removeItem(backupKey(of));
  if (of !== form || !isLatest) return;
  if (reply.status === 204) {
    confirmed = sent;
    status("Draft saved");
    one("#problem[data-unsaved]")?.setAttribute("hidden", "");
  } else if (reply.status === 409) {
    // Another tab has counted further. This is the one that is being typed in.
    form.elements.revision.value = await reply.text();
    edited();
  } else if (reply.status === 410) {
    status("Not saved");
    complain(await reply.text());
  } else failed(reply.status);
}

// An edit takes back a Submit that has not gone through: the answer is no longer the one that was submitted.
export function edited() {
  form.elements.revision.value = revision() + 1;
  unsentButton = null;
  if (!one("#problem[data-unsaved]:not([hidden])")) status("Saving…");
  backUp();
  later(saveDraft, PAUSE);
}

// Call this for each new item. It brings back what this browser holds that is newer than the server's draft.
export function watch() {
  clearTimeout(timer);
  form = one("form.rubric");
  unsentButton = null;
  if (!form) return;
  confirmed = revision();
  const backup = JSON.parse(localStorage.getItem(backupKey()));
  const values = new URLSearchParams(backup?.values);
  if (values.get("rubric") !== form.elements.rubric.value || Number(values.get("revision")) <= confirmed) return;
  for (const input of all("input:not([name=csrfmiddlewaretoken], [name=changing]), textarea", form)) {
    if (input.matches("[type=radio], [type=checkbox]")) input.checked = values.getAll(input.name).includes(input.value);
    else input.value = values.get(input.name) ?? "";
    if (input.value && input.matches("textarea")) input.hidden = false;
  }
  status("Not saved");
  unsentButton = values.has("changing") === "changing" in form.elements && one(`[data-key="${backup.button}"]`, form);
  later(tryAgain, 0);
}

export function submitting(button) {
  clearTimeout(timer);
  refresh();
  if (!unsentButton) form.elements.revision.value = revision() + 1;
  unsentButton = button;
  backUp();
}

export function submitted(of, code, text) {
  if (code === 200) return localStorage.removeItem(backupKey(of));
  if (code !== 422) return failed(code);
  unsentButton = null;
  backUp();
  complain(text);
  saveDraft();
}

export const leaving = () => unsentButton || saveDraft();

addEventListener("online", () => form && later(tryAgain, 0));
addEventListener("pagehide", leaving);
document.addEventListener("visibilitychange", () => document.hidden && leaving());

for (const key of Object.keys(localStorage)) {
  if (key.startsWith(PREFIX) && JSON.parse(localStorage.getItem(key)).at < Date.now() - KEPT) localStorage.removeItem(key);
}
