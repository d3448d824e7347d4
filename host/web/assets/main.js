// Starts what the page needs.

import { bindAnswers } from "./answers.js";
import { bindControls } from "./controls.js";
import { listen } from "./live.js";
import { fetchPage, oneAtATime, renew } from "./page.js";
import { present } from "./present.js";
import { bindSearch } from "./search.js";
import { openTranscript } from "./transcript.js";

/** How often a list is renewed though nothing changed, so that its ages stay right. */
const AGE_INTERVAL_MS = 30_000;

// The cookie holds the token now. It should not be copied along with the address.
const address = new URL(location.href);
if (address.searchParams.has("token")) {
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
}

const [turns, steps] = [document.getElementById("turns"), document.getElementById("steps")];
if (!steps) bindControls();
bindSearch();
bindAnswers();

if (steps) {
  present(steps);
} else if (turns) {
  listen(openTranscript(turns));
} else if (document.querySelector("main[data-renews]")) {
  const update = oneAtATime(async () => renew("main", await fetchPage(location.href)));
  listen(update);
  setInterval(() => document.hidden || update(), AGE_INTERVAL_MS);
} else {
  listen(() => {});
}
