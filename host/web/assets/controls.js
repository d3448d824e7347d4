// Buttons and keys.

import { stepPrompt } from "./place.js";

const STOPS = "a.row, a.card, a.match, .turn";

/** @type {Record<string, () => void>} */
const KEYS = {
  "/": () => document.getElementById("query")?.focus(),
  j: () => move(1),
  k: () => move(-1),
  n: () => stepPrompt(1),
  p: () => stepPrompt(-1),
  e: unfoldAll,
  c: copyResumeCommand,
  h: copyHandoff,
  s: presentFromHere,
  t: switchTheme,
};

/** @type {Record<string, () => void>} */
const BUTTONS = { theme: switchTheme, unfold: unfoldAll, copy: copyResumeCommand, handoff: copyHandoff };

export function bindControls() {
  document.addEventListener("click", ({ target }) => {
    if (target instanceof HTMLButtonElement) BUTTONS[target.id]?.();
  });
  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || !(target instanceof HTMLElement)) return;
    if (target.matches("input, select, textarea")) {
      if (key === "Escape") target.blur();
    } else if (key === "Enter" && target.matches(".turn")) {
      setFolds(target, target.querySelector("details:not([open])") !== null);
    } else if (KEYS[key]) {
      event.preventDefault();
      KEYS[key]();
    }
  });
}

/**
 * @param {Element} within
 * @param {boolean} isOpen
 */
export function setFolds(within, isOpen) {
  within.querySelectorAll("details").forEach((fold) => (fold.open = isOpen));
}

function unfoldAll() {
  const turns = document.getElementById("turns");
  if (!turns) return;
  const isOpen = turns.toggleAttribute("data-unfolded");
  document.getElementById("unfold")?.setAttribute("aria-pressed", String(isOpen));
  setFolds(turns, isOpen);
}

/**
 * Focuses the next or the previous stop, counting from the top of the screen if the focus is not on it.
 * @param {1 | -1} step
 */
function move(step) {
  const stops = [...document.querySelectorAll(STOPS)].filter((stop) => stop.checkVisibility());
  const focused = document.activeElement?.closest(STOPS)?.getBoundingClientRect();
  const from = focused && focused.bottom > 0 && focused.top < innerHeight ? focused.top : 0;
  const isBeyond = (/** @type {Element} */ stop) => (stop.getBoundingClientRect().top - from) * step > 0;
  const next = (step > 0 ? stops : stops.reverse()).find(isBeyond);
  if (next instanceof HTMLElement) {
    next.focus({ preventScroll: true });
    next.scrollIntoView({ block: "nearest" });
  } else {
    // At the edge, more turns are loaded.
    scrollTo(0, step > 0 ? document.body.scrollHeight : 0);
  }
}

async function copyResumeCommand() {
  const [command, button] = [document.getElementById("resume"), document.getElementById("copy")];
  if (!command || !button) return;
  try {
    await navigator.clipboard.writeText(command.textContent ?? "");
    button.textContent = "Copied";
  } catch {
    getSelection()?.selectAllChildren(command);
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

async function copyHandoff() {
  const [id, button] = [document.getElementById("turns")?.dataset.session, document.getElementById("handoff")];
  if (!id || !button) return;
  const brief = fetch(`/api/sessions/${encodeURIComponent(id)}/handoff`)
    .then((response) => (response.ok ? response.json() : Promise.reject(new Error(response.statusText))))
    .then((answer) => new Blob([answer.brief], { type: "text/plain" }));
  // Safari lets a page copy only while the click is handled, so it is given the promise.
  const copied = navigator.clipboard.write([new ClipboardItem({ "text/plain": brief })]);
  button.textContent = await copied.then(() => "Copied", () => "Cannot copy; run agents handoff");
  setTimeout(() => (button.textContent = "Copy handoff"), 3000);
}

function presentFromHere() {
  const [link, turn] = [document.getElementById("present"), document.activeElement?.closest(".turn")];
  if (link) location.href = `${link.getAttribute("href")}?turn=${turn?.getAttribute("data-number") ?? 1}`;
}

/** Going back to the system's own theme follows the system again. */
function switchTheme() {
  const [system, other] = matchMedia("(prefers-color-scheme: dark)").matches ? ["dark", "light"] : ["light", "dark"];
  const { dataset } = document.documentElement;
  dataset.theme = (dataset.theme || system) === system ? other : "";
  localStorage.setItem("theme", dataset.theme);
}
