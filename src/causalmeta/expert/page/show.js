// Draws the state. Names and descriptions only ever reach the page as text nodes.
const SECTIONS = ["who", "naming", "asking", "ending", "result"];

const element = (id) => document.getElementById(id);
const make = (tag, properties, ...children) => {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
};
const counted = (count, thing) => `${count} ${thing}${count === 1 ? "" : "s"}`;
const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
const named = ({ title, detail }) => [
  make("span", { className: "name" }, title),
  " ",
  make("span", { className: "detail" }, detail),
];

// Returns the section in view.
function show(state) {
  const asking = state.options.length > 0;
  const view = state.result ? "result" : state.step === "asking" && !asking ? "ending" : state.step;
  for (const id of SECTIONS) element(id).hidden = id !== view;
  for (const place of document.querySelectorAll(".target")) place.replaceChildren(...named(state.target));
  element("whose").textContent = view === "who" ? "" : `Interview of ${state.expert || "an unnamed expert"}`;
  element("count").textContent = asking
    ? `Question ${state.asked + 1} of ${state.length}`
    : `${state.asked} of ${counted(state.length, "question")} answered`;
  Object.assign(element("progress"), { max: Math.max(state.length, 1), value: state.asked });
  element("earlier").textContent = counted(state.answers, "answer");
  for (const id of ["note", "last", "advice"]) element(id).textContent = state[id];
  state.options.forEach((option, side) => {
    element(["first", "second"][side]).querySelector(".disease").replaceChildren(...named(option));
  });
  if (view === "naming") showNaming(state);
  if (view === "result") showResult(state);

  const questioning = state.step === "asking";
  const reviewing = state.step === "result";
  const offered = {
    undo: questioning,
    more: state.extensible && (reviewing || view === "ending"),
    rename: questioning || reviewing,
    save: state.result?.ranking.length > 0,
    finish: questioning || view === "naming",
    close: reviewing,
  };
  for (const [id, on] of Object.entries(offered)) element(id).hidden = !on;
  element("undo").disabled = state.answers === 0;
  element("finish").textContent = view === "ending" ? "Finish and see the result" : "Finish now";
  element("finish").classList.toggle("main", view === "ending" || Boolean(state.advice));
  return element(view);
}

function showNaming(state) {
  const list = element("sources");
  if (!list.children.length) {
    const box = (source) => make("input", { type: "checkbox", value: source.name });
    list.append(...state.sources.map((source) => make("label", {}, box(source), make("span", {}, ...named(source)))));
    filterSources();
  }
  for (const box of list.querySelectorAll("input")) box.checked = state.named.some(({ name }) => name === box.value);
  const titles = state.named.map(({ title }) => title);
  element("named").textContent = titles.length ? `Your closest: ${titles.join("; ")}` : "";
  element("ask").textContent = titles.length ? "Go on to the questions" : "Skip to the questions";
}

function filterSources() {
  const words = plain(element("search").value).split(/\s+/);
  const rows = [...element("sources").children];
  for (const row of rows) row.hidden = !words.every((word) => plain(row.textContent).includes(word));
  const found = rows.filter((row) => !row.hidden).length;
  element("matches").textContent = found ? `${found} of ${rows.length} diseases` : "No disease matches. Try another word.";
}

function showResult({ result, answers, step }) {
  const row = (source) =>
    make(
      "li",
      {},
      make("div", {}, ...named(source)),
      make("div", { className: "row" }, make("progress", { value: source.chance, ariaHidden: "true" }), source.percent),
    );
  element("basis").textContent = result.basis;
  element("nearest").replaceChildren(...result.ranking.map(row));
  element("kept").hidden = answers === 0;
  element("closed").hidden = step !== "closed";
  element("save").href = `data:text/plain;charset=utf-8,${encodeURIComponent(result.text)}`;
}
