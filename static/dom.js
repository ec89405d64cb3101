// What the keyboard pages share.
export const one = (selector, within = document) => within.querySelector(selector);
export const all = (selector, within = document) => [...within.querySelectorAll(selector)];

// On a Russian or Arabic keyboard a letter goes by its place, and on a French one so does a digit.
function keyOf(event) {
  const digit = event.shiftKey ? null : event.code.match(/^Digit(\d)$/)?.[1];
  return digit ?? (/^[\x20-\x7e]+$/.test(event.key) ? event.key : event.code.replace(/^Key/, "")).toLowerCase();
}

// `actionFor` gives a function to run for a key, or nothing to leave the key to the browser.
export function onKey(actionFor) {
  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    const action = actionFor(keyOf(event), event);
    if (!action) return;
    event.preventDefault();
    // A key that is held down must not decide on what nobody has read.
    if (!event.repeat || event.key.startsWith("Arrow")) action();
  });
}

// Of a criterion's boxes, those without a digit ("none of these", "does not apply") exclude all the others.
export function keepExclusive(box) {
  const stands = (input) => !/^\d+$/.test(input.value);
  for (const other of all(`[name="${box.name}"]`, box.form ?? document)) {
    if (box.checked && other !== box && (stands(box) || stands(other))) other.checked = false;
  }
}
