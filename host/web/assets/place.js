// The reader's place in a transcript: keeping it in the address, following the end, and moving from prompt to prompt.

/** How long scrolling is given to go on before the address is written. */
const PAUSE_MS = 120;

/** How near the end, in pixels, is at it. */
const END = 6;

let isFollowing = false;

/**
 * Goes to where the address says, and from then on keeps the address there.
 * @param {HTMLElement} turns
 */
export function keepPlace(turns) {
  // The browser would restore a distance into turns that are no longer loaded.
  history.scrollRestoration = "manual";
  const given = new URLSearchParams(location.search);
  const [left, chosen] = [document.getElementById(`turn-${given.get("at")}`), turns.querySelector(".chosen")];
  if (left) {
    scrollBy(0, left.getBoundingClientRect().top - (history.state?.top ?? barBottom()));
  } else if (chosen instanceof HTMLElement) {
    goTo(chosen);
  } else if (given.has("end") || ("live" in turns.dataset && !location.search && !location.hash)) {
    followEnd();
  }
  isFollowing ||= isAtEnd() && !left && !chosen;

  let [lastY, timer] = [scrollY, 0];
  const save = () => {
    clearTimeout(timer);
    timer = 0;
    writeAddress(turns);
  };
  addEventListener("scroll", () => {
    if (scrollY === lastY) return;
    isFollowing = isAtEnd() || (isFollowing && scrollY > lastY);
    lastY = scrollY;
    clearTimeout(timer);
    timer = setTimeout(save, PAUSE_MS);
  });
  // A smooth scroll has barely moved when its first event comes.
  addEventListener("wheel", (event) => (isFollowing &&= event.deltaY >= 0 || scrollY === 0), { passive: true });
  for (const kind of ["click", "keydown", "beforeunload"]) addEventListener(kind, () => timer && save(), true);
}

export function followsEnd() {
  return isFollowing;
}

export function followEnd() {
  isFollowing = true;
  scrollTo(0, document.body.scrollHeight);
}

/**
 * Goes to the next or the previous prompt, however far away that is.
 * @param {1 | -1} step
 */
export function stepPrompt(step) {
  const turns = document.getElementById("turns");
  if (!turns) return;
  const focused = document.activeElement?.closest(".turn");
  const box = focused?.getBoundingClientRect();
  const isFocusInView = box !== undefined && box.bottom > barBottom() && box.top < innerHeight;
  const top = topTurn(turns);
  // Between two turns, unless one has the focus.
  const edge = (top?.getBoundingClientRect().top ?? 0) < barBottom() ? 0.5 : -0.5;
  const from = isFocusInView ? number(focused) : number(top) + edge;
  const prompts = (turns.dataset.prompts ?? "").split(" ").filter(Boolean).map(Number);
  const next = step > 0 ? prompts.find((prompt) => prompt > from) : prompts.findLast((prompt) => prompt < from);
  const turn = document.getElementById(`turn-${next}`);
  if (turn) goTo(turn);
  else if (next) location.replace(`?turn=${next}`);
}

/** @param {Element | null | undefined} turn */
export function number(turn) {
  return Number(turn?.getAttribute("data-number") ?? 0);
}

/** @param {HTMLElement} turn */
function goTo(turn) {
  turn.focus({ preventScroll: true });
  turn.scrollIntoView({ block: "start" });
}

/** @param {HTMLElement} turns */
function writeAddress(turns) {
  const [address, turn] = [new URL(location.href), topTurn(turns)];
  const isWhole = address.searchParams.get("offset") === "0" && address.searchParams.has("limit");
  for (const name of isWhole ? ["end", "at"] : ["end", "at", "offset", "limit"]) address.searchParams.delete(name);
  address.hash = "";
  if (isFollowing && "live" in turns.dataset) address.search = "";
  else if (turn && (scrollY > 0 || number(turn) > 1 || address.search)) address.searchParams.set("at", String(number(turn)));
  history.replaceState({ top: turn?.getBoundingClientRect().top }, "", address);
}

/** @param {HTMLElement} turns */
function topTurn(turns) {
  const edge = barBottom();
  return [...turns.children].find((turn) => turn.getBoundingClientRect().bottom > edge) ?? turns.lastElementChild;
}

function barBottom() {
  return Math.max(document.querySelector(".bar")?.getBoundingClientRect().bottom ?? 0, 0);
}

function isAtEnd() {
  return innerHeight + scrollY >= document.documentElement.scrollHeight - END && !document.querySelector("#later a");
}
