// Stepping through a presentation. Steps that the page lacks are fetched as they are reached.

import { fetchPage, oneAtATime } from "./page.js";

/** @param {HTMLElement} steps */
export function present(steps) {
  const count = Number(steps.dataset.count);
  const shown = () => steps.querySelector(".step:not([hidden])");
  let wanted = Number(shown()?.id.slice("step-".length));
  const show = oneAtATime(async () => {
    const number = wanted;
    if (!document.getElementById(`step-${number}`)) {
      const page = await fetchPage(`?step=${number}`);
      steps.replaceChildren(...page.querySelectorAll(".step"));
    }
    steps.querySelectorAll(".step").forEach((step) => step.toggleAttribute("hidden", step.id !== `step-${number}`));
    document.getElementById("position")?.replaceChildren(`${number} / ${count}`);
    history.replaceState(null, "", `?step=${number}`);
    scrollTo(0, 0);
  });
  const go = (/** @type {number} */ number) => {
    wanted = Math.max(1, Math.min(count, number));
    if (count > 0) show();
  };
  const [back, onward] = [() => go(wanted - 1), () => go(wanted + 1)];
  const fullscreen = () => (document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen());
  const leave = () => {
    const turn = shown()?.getAttribute("data-turn") ?? 1;
    location.href = `${document.getElementById("leave")?.getAttribute("href")}?turn=${turn}#turn-${turn}`;
  };
  // Esc only ends full screen: one press too many must not show an audience the page that is not redacted.
  /** @type {Record<string, () => unknown>} */
  const actions = {
    ...{ ArrowRight: onward, PageDown: onward, " ": onward, j: onward, onward },
    ...{ ArrowLeft: back, PageUp: back, k: back, back },
    ...{ Home: () => go(1), End: () => go(count), f: fullscreen, fullscreen, q: leave, leave },
  };
  const act = (/** @type {Event} */ event, /** @type {string} */ name) => {
    if (!Object.hasOwn(actions, name)) return;
    event.preventDefault();
    actions[name]();
  };
  document.addEventListener("keydown", (event) => event.ctrlKey || event.metaKey || event.altKey || act(event, event.key));
  document.addEventListener("click", (event) => event.target instanceof Element && act(event, event.target.id));
}
