// A button with data-copy copies the input before it. Without HTTPS a browser offers no clipboard, so it only selects.
document.addEventListener("click", async ({ target }) => {
  if (!target.matches("[data-copy]")) return;
  const input = target.previousElementSibling;
  input.select();
  if (!navigator.clipboard) return;
  await navigator.clipboard.writeText(input.value);
  target.textContent = "Copied";
});

// A form is sent once: a second click would find its one-time link spent, or its name taken.
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.ariaBusy === "true") return event.preventDefault();
  form.ariaBusy = "true";
  form.classList.add("sent");
  setTimeout(() => (form.ariaBusy = "false"), form.enctype === "multipart/form-data" ? 60_000 : 5_000);
});

addEventListener("pageshow", () => {
  for (const form of document.forms) {
    form.ariaBusy = "false";
    form.classList.remove("sent");
  }
});

// A browser cannot point at a wrong value that is folded away.
document.addEventListener("invalid", ({ target }) => target.closest("details")?.setAttribute("open", ""), { capture: true });

// A form with data-warn-unsaved asks before its page is left with edits: from the first one, or at once if it says "now".
let unsaved = false;
document.addEventListener("input", ({ target }) => (unsaved ||= Boolean(target.closest("[data-warn-unsaved]"))));
let sending = false;
document.addEventListener("submit", () => (sending = true));
addEventListener("beforeunload", (event) => {
  if (!sending && (unsaved || document.querySelector('[data-warn-unsaved="now"]'))) event.preventDefault();
});

// htmx says nothing by itself when a part of the page cannot be loaded.
for (const type of ["htmx:sendError", "htmx:responseError"]) {
  document.addEventListener(type, ({ detail: { xhr } }) => {
    const remarks = document.querySelector("#remarks");
    const why = xhr.status === 401 ? "Your sign-in has expired. Sign in again in another tab" : "The server did not answer";
    const notice = Object.assign(document.createElement("p"), { className: "notice error", textContent: `${why}. Your edits are still here.` });
    remarks?.replaceChildren(notice);
  });
}

// The rubric editor is about to be replaced, so it takes no typing that would be lost.
document.addEventListener("htmx:beforeSend", ({ detail: { elt, xhr } }) => {
  const form = elt.closest("#rubric-form");
  if (!form) return;
  form.inert = true;
  xhr.addEventListener("loadend", () => (form.inert = false));
});
