// The server's events: the count of waiting sessions, and word of what changed.

let [title, waiting] = [document.title, 0];

/** @param {string} text */
export function setTitle(text) {
  title = text;
  showWaiting(waiting);
}

/**
 * Calls `onChange` with the ids of the sessions that changed, or with none when any may have.
 * @param {(ids?: string[]) => void} onChange
 */
export function listen(onChange) {
  /** @type {EventSource | undefined} */
  let events;
  // A browser allows six connections to a server, so hidden tabs give theirs up. The live page is kept for its title.
  const adjust = () => {
    if (document.hidden && location.pathname !== "/") {
      disconnect();
      showWaiting(0);
    } else {
      events ??= connect(onChange);
    }
  };
  const disconnect = () => {
    events?.close();
    events = undefined;
  };
  document.addEventListener("visibilitychange", adjust);
  addEventListener("pageshow", adjust);
  addEventListener("pagehide", disconnect);
  adjust();
}

/** @param {(ids?: string[]) => void} onChange */
function connect(onChange) {
  const events = new EventSource("/api/events");
  let isInStep = false;
  /** @param {boolean} value */
  const setInStep = (value) => {
    isInStep = value;
    document.getElementById("offline")?.toggleAttribute("hidden", value);
  };
  events.addEventListener("live", (event) => {
    /** @type {{state: string}[]} */
    const sessions = JSON.parse(event.data);
    showWaiting(sessions.filter((session) => session.state === "waiting").length);
    // The first event may come after changes that the page has missed.
    onChange(isInStep ? [] : undefined);
    setInStep(true);
  });
  events.addEventListener("change", (event) => onChange(JSON.parse(event.data)));
  events.addEventListener("error", () => setInStep(false));
  return events;
}

/** @param {number} count */
function showWaiting(count) {
  waiting = count;
  document.title = count ? `(${count}) ${title}` : title;
  document.getElementById("waiting")?.replaceChildren(count ? String(count) : "");
}
