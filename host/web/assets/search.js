// Results as the reader types: on the search page in place, and elsewhere under the box.

import { fetchPage, oneAtATime, renew } from "./page.js";

/** How long a key is given to be followed by another. */
const PAUSE_MS = 80;

/** How many sessions are shown under the box. */
const SUGGESTIONS = 5;

export function bindSearch() {
  const box = document.getElementById("query");
  const form = box?.closest("form");
  if (!(box instanceof HTMLInputElement) || !form) return;
  const isPage = form.classList.contains("search");
  const update = oneAtATime(async () => {
    const address = new URL(form.action);
    new FormData(form).forEach((value, name) => value && address.searchParams.append(name, String(value)));
    if (address.pathname === "/recall") address.searchParams.set("typing", "true");
    if (!isPage) address.searchParams.set("limit", String(SUGGESTIONS));
    form.setAttribute("aria-busy", "true");
    const page = await fetchPage(address.href).finally(() => form.removeAttribute("aria-busy"));
    renew("results", page);
    if (isPage) history.replaceState(null, "", address);
  });
  let timer = 0;
  form.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(update, PAUSE_MS);
  });
  box.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.shiftKey) {
      event.preventDefault();
      form.requestSubmit(document.getElementById("other"));
    } else if (event.key === "ArrowDown") {
      event.preventDefault();
      /** @type {HTMLElement | null} */ (document.querySelector("#results a"))?.focus();
    }
  });
}
