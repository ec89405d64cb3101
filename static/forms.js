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
  setTimeout(() => (form.ariaBusy = "false"), form.enctype === "multipart/form-data" ? 60_000 : 5_000);
});

addEventListener("pageshow", () => [...document.forms].forEach((form) => (form.ariaBusy = "false")));
