// The queue and an item's page, by keyboard. An element names its own key in data-key.
import { all, keepExclusive, one, onKey } from "./dom.js";

function step(elements, from, by) {
  return elements[Math.max(0, Math.min(elements.indexOf(from) + by, elements.length - 1))];
}

function moveInQueue(by) {
  const stop = step(all("[data-stop]"), document.activeElement, by);
  stop?.focus({ preventScroll: true });
  stop?.closest("article").scrollIntoView({ block: "nearest" });
}

onKey((key, { target, shiftKey }) => {
  const named = one(`[data-key="${CSS.escape(key)}"]`);
  if (target.matches("textarea")) {
    if (key === "escape") return () => target.blur();
    return key === "enter" && !shiftKey && (() => named.click());
  }
  if (target.matches("select") || (key === "enter" && target.matches("a, button, summary"))) return null;
  if (named) return () => (named.matches("textarea") ? named.focus() : named.click());
  const toCriterion = (by) => () => step(all("[data-arrows] a"), one("[data-arrows] [aria-current]"), by)?.click();
  return { j: () => moveInQueue(1), k: () => moveInQueue(-1), "[": toCriterion(-1), "]": toCriterion(1) }[key];
});

document.addEventListener("change", ({ target }) => target.name === "level" && keepExclusive(target));
