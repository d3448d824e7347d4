// Answering agents. The secret comes after the `#` of the address, and is kept where only this port's pages can read it.

/** For how long a question that has taken another's place takes no tap, which may have been meant for that one. */
const SETTLING_MS = 800;

const SECRET = "answers";

export function bindAnswers() {
  const given = new URLSearchParams(location.hash.slice(1)).get(SECRET);
  if (given) {
    localStorage.setItem(SECRET, given);
    history.replaceState(null, "", location.pathname + location.search);
  }
  let [layout, changedAt] = [questions(), -SETTLING_MS];
  new MutationObserver(() => {
    if (layout !== questions()) [layout, changedAt] = [questions(), performance.now()];
  }).observe(document.body, { childList: true, subtree: true });

  document.addEventListener("submit", async (event) => {
    const form = event.target;
    if (!(form instanceof HTMLFormElement) || !form.dataset.instance) return;
    event.preventDefault();
    const { instance, question } = form.dataset;
    if (question && performance.now() - changedAt < SETTLING_MS) return say("The questions have just changed. Read it again.");
    const box = form.querySelector("textarea");
    const body = box ? { text: box.value } : { choice: event.submitter?.getAttribute("value"), question_id: question };
    form.inert = true;
    const failure = await post(`/api/sessions/${encodeURIComponent(instance)}/${box ? "send" : "answer"}`, body);
    form.inert = false;
    // The page may have been renewed meanwhile.
    if (box && !failure) /** @type {HTMLTextAreaElement} */ (document.getElementById(box.id) ?? box).value = "";
    say(failure);
  });
}

function questions() {
  return [...document.querySelectorAll("form[data-question]")].map((form) => form.getAttribute("data-question")).join();
}

/**
 * @param {string} address
 * @param {object} body
 * @returns {Promise<string>} What went wrong, if anything.
 */
async function post(address, body) {
  const headers = { "Content-Type": "application/json", "Agents-Answers": localStorage.getItem(SECRET) ?? "" };
  try {
    const response = await fetch(address, { method: "POST", headers, body: JSON.stringify(body) });
    return (await response.json()).error ?? "";
  } catch {
    return "The viewer did not answer, so it is not known whether anything was typed.";
  }
}

/** @param {string} text */
function say(text) {
  const line = document.getElementById("said");
  line?.replaceChildren(text);
  line?.toggleAttribute("hidden", !text);
}
