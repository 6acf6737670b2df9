// Keys that scroll the page down or up answer nothing.
const KEYS = {
  ArrowLeft: "first", 1: "first",
  ArrowRight: "second", 2: "second",
  "?": "unsure",
  u: "undo", U: "undo", Backspace: "undo",
};
// Long enough to see the choice, and for the second half of a double click to fall on the same question.
const PAUSE_MS = 250;
const STOPPED = "The interview has stopped. Earlier answers are saved: run the command again, and open its new address.";
const STALE = "The interview had moved on in another tab, so that was not counted. This is where it stands.";

let state = null;
let pending = 0;
let queue = Promise.resolve();

async function request(path, action, pause) {
  const headers = { "Content-Type": "application/json" };
  const options = action && { method: "POST", headers, body: JSON.stringify({ ...action, turn: state.turn }) };
  const waiting = new Promise((resolve) => setTimeout(resolve, pause));
  const [response] = await Promise.all([fetch(path + location.search, options), waiting]);
  state = await response.json();
  return state.error || (response.status === 409 ? STALE : "");
}

// Requests go one at a time, and the page is drawn after the last, so that quick ticks are neither lost nor redrawn.
function exchange(path, action, pause = 0) {
  pending += 1;
  queue = queue.then(async () => {
    const notice = await request(path, action, pause).catch(() => STOPPED);
    pending -= 1;
    element("notice").textContent = notice;
    return state && !pending ? show(state) : null;
  });
  return queue;
}

async function act(action, text = "") {
  const button = element(action);
  const waits = action === "ask" || (action === "finish" && state.step === "naming");
  if ((pending && !waits) || button.disabled || button.closest("[hidden]")) return;
  button.classList.add("chosen");
  const section = await exchange("act", { action, text }, PAUSE_MS);
  button.classList.remove("chosen");
  // Focus left on a button would point at one side of the next question, and Enter would answer it unread.
  section?.querySelector("h1").focus({ preventScroll: true });
  scrollTo(0, 0);
}

for (const button of document.querySelectorAll("[data-action]")) {
  button.addEventListener("click", (event) => event.detail < 2 && act(button.dataset.action));
}
element("newcomer").addEventListener("submit", (event) => {
  event.preventDefault();
  act("identify", element("expert").value);
});
element("search").addEventListener("input", filterSources);
element("sources").addEventListener("change", ({ target }) => {
  exchange("act", { action: target.checked ? "name" : "unname", text: target.value });
  if (element("search").value) element("search").select();
});
document.addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter") event.preventDefault();
  if (state?.step !== "asking" || !Object.hasOwn(KEYS, event.key)) return;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  if (!event.repeat) act(KEYS[event.key]);
});
exchange("state");
