// Names and descriptions only ever reach the page through textContent.
const KEYS = {
  ArrowLeft: "first", 1: "first",
  ArrowRight: "second", 2: "second",
  ArrowDown: "unsure", "?": "unsure",
  u: "undo", U: "undo", Backspace: "undo",
};
// Long enough to see the choice, and for the second half of a double click to fall on the same question.
const PAUSE_MS = 250;
const STOPPED = "The interview has stopped. Earlier answers are saved: run the command again, and open its new address.";
const STALE = "The interview had moved on in another tab, so that was not counted. This is the current question.";

const element = (id) => document.getElementById(id);
let state = null;
let busy = false;

function show(notice) {
  const asking = state.options.length > 0;
  element("asking").hidden = !asking;
  element("ending").hidden = asking || Boolean(state.map);
  element("result").hidden = !state.map;
  element("controls").hidden = Boolean(state.map);
  element("count").textContent = asking
    ? `Question ${state.answered + 1} of ${state.length}`
    : `${state.answered} of ${state.length} answered`;
  Object.assign(element("progress"), { max: Math.max(state.length, 1), value: state.answered });
  for (const place of document.querySelectorAll(".target")) place.textContent = state.target.name;
  element("about").textContent = state.target.description;
  state.options.forEach((option, side) => {
    const button = element(["first", "second"][side]);
    button.querySelector(".name").textContent = option.name;
    button.querySelector(".description").textContent = option.description;
  });
  element("undo").disabled = state.answered === 0;
  element("finish").textContent = asking ? "Finish now" : "Finish and show the map";
  element("finish").classList.toggle("main", !asking || Boolean(state.advice));
  element("notice").textContent = notice || state.advice;
  if (state.map) showMap(state.map, state.target.name);
}

async function exchange(path, options, pause = 0) {
  busy = true;
  try {
    const waiting = new Promise((resolve) => setTimeout(resolve, pause));
    const [response] = await Promise.all([fetch(path + location.search, options), waiting]);
    state = await response.json();
    show(state.error || (response.status === 409 ? STALE : ""));
  } catch {
    element("notice").textContent = STOPPED;
  }
  busy = false;
}

async function act(action) {
  const button = element(action);
  if (busy || button.disabled || button.closest("[hidden]")) return;
  button.classList.add("chosen");
  const body = JSON.stringify({ action, turn: state.turn });
  await exchange("act", { method: "POST", headers: { "Content-Type": "application/json" }, body }, PAUSE_MS);
  button.classList.remove("chosen");
}

for (const button of document.querySelectorAll("[data-action]")) {
  button.addEventListener("click", (event) => {
    // A lingering focus ring would point at one side of the next question.
    if (event.detail) button.blur();
    if (event.detail < 2) act(button.dataset.action);
  });
}
document.addEventListener("keydown", (event) => {
  if (!Object.hasOwn(KEYS, event.key) || event.ctrlKey || event.metaKey || event.altKey || state?.map) return;
  event.preventDefault();
  if (!event.repeat) act(KEYS[event.key]);
});
exchange("state");
