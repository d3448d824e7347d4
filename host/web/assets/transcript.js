// Loading a long transcript as it is read, following a live one, and showing what a search found.

import { setFolds } from "./controls.js";
import { setTitle } from "./live.js";
import { fetchPage, oneAtATime, renew } from "./page.js";
import { followEnd, followsEnd, keepPlace, number } from "./place.js";

/** How many of the last turns are asked for again at a change, since results arrive in earlier turns. */
const OVERLAP = 20;

/** How many turns, before and after the last one, a change may bring. */
const REACH = 200;

/**
 * @param {HTMLElement} turns
 * @returns {(ids?: string[]) => void} What to call when sessions have changed.
 */
export function openTranscript(turns) {
  keepPlace(turns);
  showMatch(turns);
  for (const id of ["earlier", "later"]) loadWhenNear(turns, id);
  const update = oneAtATime(() => follow(turns));
  return (ids) => {
    // The process that had it may begin another session at any time.
    const hasLostAgent = "instance" in turns.dataset && !("live" in turns.dataset);
    if (!ids || hasLostAgent || ids.includes(turns.dataset.session ?? "")) update();
  };
}

/**
 * @param {HTMLElement} turns
 * @param {string} id The element that holds the link to more turns.
 */
function loadWhenNear(turns, id) {
  const edge = document.getElementById(id);
  if (!edge) return;
  const load = oneAtATime(async () => {
    const link = edge.querySelector("a");
    if (!link) return;
    const page = await fetchPage(link.href);
    // Not every browser keeps the reader's place when something is put above it.
    const anchor = turns.firstElementChild;
    const top = anchor?.getBoundingClientRect().top ?? 0;
    merge(turns, page);
    takeEdge(id, page);
    if (anchor?.isConnected) scrollBy(0, anchor.getBoundingClientRect().top - top);
    observer.unobserve(edge);
    observer.observe(edge);
  });
  const observer = new IntersectionObserver((seen) => seen.some((it) => it.isIntersecting) && load(), {
    rootMargin: "400px",
  });
  observer.observe(edge);
}

/** @param {HTMLElement} turns */
async function follow(turns) {
  const last = number(turns.lastElementChild);
  const hasEnd = !document.querySelector("#later a");
  const pending = turns.querySelector(".turn:has(.pending)");
  const unsettled = Math.min(last - OVERLAP, pending ? number(pending) - 1 : last);
  const offset = Math.max(unsettled, last - REACH, number(turns.firstElementChild) - 1, 0);
  const instance = `instance=${encodeURIComponent(turns.dataset.instance ?? "")}`;
  let page = await fetchPage(`?offset=${offset}&limit=${hasEnd ? last - offset + REACH : 0}&${instance}`);
  if (hasEnd && followsEnd() && page.querySelector("#later a")) {
    // More has come than is worth loading on the way to the end.
    page = await fetchPage(`?end=true&${instance}`);
    turns.replaceChildren();
    takeEdge("earlier", page);
  }
  const { session, prompts, live, instance: now } = page.getElementById("turns")?.dataset ?? {};
  // An agent that had no session gets another id with its first.
  if (session && session !== turns.dataset.session) history.replaceState(null, "", encodeURIComponent(session));
  Object.assign(turns.dataset, { session, prompts }, now && { instance: now });
  turns.toggleAttribute("data-live", live !== undefined);
  const [height, wasFollowing] = [document.body.scrollHeight, followsEnd()];
  for (const part of ["heading", "ending"]) renew(part, page);
  setTitle(page.title);
  if (!hasEnd) return;
  // A rewind takes turns away.
  const end = number(page.querySelector(".turn:last-child"));
  while (number(turns.lastElementChild) > end) turns.lastElementChild?.remove();
  merge(turns, page);
  takeEdge("later", page);
  if (wasFollowing && (document.body.scrollHeight > height || end > last)) followEnd();
}

/**
 * Puts the turns of `page` in their places.
 * @param {HTMLElement} turns
 * @param {Document} page
 */
function merge(turns, page) {
  const first = turns.firstElementChild;
  for (const turn of page.querySelectorAll(".turn")) {
    if (document.getElementById(turn.id)) {
      renew(turn.id, page);
    } else {
      if ("unfolded" in turns.dataset) setFolds(turn, true);
      turns.insertBefore(turn, number(turn) < number(first) ? document.getElementById(first?.id ?? "") : null);
    }
  }
}

/**
 * @param {string} id
 * @param {Document} page
 */
function takeEdge(id, page) {
  document.getElementById(id)?.replaceChildren(...(page.getElementById(id)?.children ?? []));
}

/**
 * Picks out the address's marks in the chosen turn, and brings the first place into view.
 * @param {HTMLElement} turns
 */
function showMatch(turns) {
  const [turn, given] = [turns.querySelector(".chosen .content"), new URLSearchParams(location.search)];
  const marks = given.getAll("mark").filter(Boolean).sort((a, b) => b.length - a.length);
  if (!turn || marks.length === 0) return;
  const escaped = marks.map((mark) => mark.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&").replaceAll(" ", "\\s+"));
  const pattern = new RegExp(escaped.join("|"), "giu");
  const [texts, ranges] = [document.createTreeWalker(turn, NodeFilter.SHOW_TEXT), /** @type {Range[]} */ ([])];
  for (let text = texts.nextNode(); text; text = texts.nextNode()) {
    for (const found of text.textContent?.matchAll(pattern) ?? []) {
      const range = new Range();
      range.setStart(text, found.index);
      range.setEnd(text, found.index + found[0].length);
      ranges.push(range);
    }
  }
  CSS.highlights?.set("found", new Highlight(...ranges.slice(0, 1000)));
  // The browser goes to the turn as the page loads, and the match may lie far down in it.
  if (ranges.length > 0 && !given.has("at")) addEventListener("load", () => setTimeout(reveal, 0, ranges[0]));
}

/** @param {Range} range */
function reveal(range) {
  const box = range.startContainer.parentElement?.closest(".inside > *");
  box?.scrollBy(0, range.getBoundingClientRect().top - box.getBoundingClientRect().top - box.clientHeight / 2);
  const { top } = range.getBoundingClientRect();
  if (top > innerHeight * 0.8) scrollBy(0, top - innerHeight / 2);
}
