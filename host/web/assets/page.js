// Bringing parts of the page up to date with what the server renders now. No markup is made here.

/** @param {string} address */
export async function fetchPage(address) {
  const response = await fetch(address);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!response.ok) throw new Error(`${address} answered ${response.status}`);
  return page;
}

/**
 * Replaces the element with this id by its namesake in `page`, keeping what is unfolded and focused.
 * @param {string} id
 * @param {Document} page
 */
export function renew(id, page) {
  const [old, fresh] = [document.getElementById(id), page.getElementById(id)];
  if (!old || !fresh) return;
  const folds = fresh.querySelectorAll("details");
  old.querySelectorAll("details").forEach((fold, place) => folds[place]?.toggleAttribute("open", fold.open));
  if (old.classList.contains("chosen")) fresh.classList.add("chosen");
  if (old.isEqualNode(fresh)) return;
  // A phone would put its keyboard away. The next change, or the clock, renews it once the reader has done.
  if (document.activeElement?.matches("textarea") && old.contains(document.activeElement) && isStillThere(fresh)) return;
  const focused = successorOfFocus(old, fresh);
  const drafts = [...old.querySelectorAll("textarea")];
  old.replaceWith(fresh);
  drafts.forEach((draft) => document.getElementById(draft.id)?.replaceWith(draft));
  if (focused instanceof HTMLElement) focused.focus({ preventScroll: true });
}

/**
 * Whether `fresh` has the element that has the focus.
 * @param {Element} fresh
 */
function isStillThere(fresh) {
  return fresh.querySelector(`#${CSS.escape(document.activeElement?.id ?? "")}`) !== null;
}

/**
 * @param {Element} old
 * @param {Element} fresh
 */
function successorOfFocus(old, fresh) {
  const focused = document.activeElement;
  if (!focused || !old.contains(focused)) return undefined;
  if (focused === old) return fresh;
  const alike = [...fresh.querySelectorAll(focused.tagName)];
  // Rows change places, so a link is known by where it leads.
  const href = focused.getAttribute("href");
  if (href) return alike.find((link) => link.getAttribute("href") === href);
  return alike[[...old.querySelectorAll(focused.tagName)].indexOf(focused)];
}

/**
 * Wraps a task so that it never overlaps itself: the calls made while it runs cause one more run.
 * @param {() => Promise<void>} task
 */
export function oneAtATime(task) {
  let [isRunning, isWanted] = [false, false];
  return async () => {
    isWanted = true;
    if (isRunning) return;
    isRunning = true;
    while (isWanted) {
      isWanted = false;
      await task().catch(console.warn);
    }
    isRunning = false;
  };
}
