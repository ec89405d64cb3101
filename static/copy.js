// A button with data-copy copies the input before it. Without HTTPS a browser offers no clipboard, so it only selects.
document.addEventListener("click", async ({ target }) => {
  if (!target.matches("[data-copy]")) return;
  const input = target.previousElementSibling;
  input.select();
  if (!navigator.clipboard) return;
  await navigator.clipboard.writeText(input.value);
  target.textContent = "Copied";
});
