// The filters, the list of traces and the address, which is #trace=N with optional &beside=N and &at=OFFSET.

const ROWS_AT_A_TIME = 200;
const [filters, list, count, panes, colour, beside, key] = [
  "filters", "trace-list", "count", "panes", "colour", "beside", "key",
].map((id) => document.getElementById(id));
const byNumber = new Map(traces.map((trace) => [trace.number, trace]));
const view = { trace: traces[0]?.number, beside: null, at: null };
let matching = [];

function searchPattern() {
  const literal = filters.elements.search.value.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return literal ? new RegExp(literal, "giu") : null;
}

function matchingTraces() {
  const { model, task, level, answer, collapse } = Object.fromEntries(new FormData(filters));
  const search = searchPattern();
  const is = (chosen, value) => !chosen || chosen === JSON.stringify(value);
  const answerOf = ({ outcome }) => (!outcome ? "ungraded" : outcome === "correct" ? "correct" : "incorrect");
  const collapseOf = (trace) => [trace.collapse.length ? "any" : "none", ...trace.collapse];
  return traces.filter(
    (trace) =>
      is(model, trace.model) &&
      is(task, trace.task) &&
      is(level, trace.level) &&
      (!answer || answer === answerOf(trace)) &&
      (!collapse || collapseOf(trace).includes(collapse)) &&
      (!search || trace.text.search(search) >= 0),
  );
}

const samePuzzle = (trace) => traces.filter((other) => other.puzzle === trace.puzzle && other !== trace);

function extendList() {
  list.querySelector(".more")?.remove();
  const shown = list.children.length;
  for (const trace of matching.slice(shown, shown + ROWS_AT_A_TIME)) {
    const place = element("small", {}, trace.place);
    const link = element("a", { href: `#trace=${trace.number}`, tabIndex: -1 });
    link.append(modelLabel(trace.model), place, ...badges(trace));
    link.dataset.trace = trace.number;
    list.append(element("li", {}, link));
  }
  if (list.children.length < matching.length) {
    const more = element("button", { type: "button", tabIndex: -1, onclick: extendList }, "Show more");
    list.append(element("li", { className: "more" }, more));
  }
}

// The list is one stop for the Tab key: its current trace, or else its first.
function markCurrent() {
  const index = matching.findIndex((trace) => trace.number === view.trace);
  while (index >= list.querySelectorAll("a").length) extendList();
  list.querySelectorAll("a").forEach((link, place) => {
    link.ariaCurrent = place === index ? "true" : null;
    link.tabIndex = place === Math.max(index, 0) ? 0 : -1;
  });
  const current = list.querySelector("[aria-current]");
  if (!current) return null;
  const [row, frame] = [current, list].map((node) => node.getBoundingClientRect());
  list.scrollTop += Math.min(0, row.top - frame.top) + Math.max(0, row.bottom - frame.bottom);
  return current;
}

function applyFilters() {
  matching = matchingTraces();
  count.textContent = `${matching.length.toLocaleString("en")} of ${traces.length.toLocaleString("en")} traces`;
  list.replaceChildren();
  list.scrollTop = 0;
  extendList();
}

function showKey(shown) {
  const scale = shown.some((trace) => trace[colour.value]) && settings.scales[colour.value];
  const bar = element("i");
  bar.style.background = scale ? `linear-gradient(to right, ${scale.colours})` : settings.reflectionColour;
  if (scale) key.replaceChildren(`≤ ${scale.low}`, bar, `${scale.high}`);
  else key.replaceChildren(bar, colour.value === "reflection" ? "reflection" : "reflection (no scores)");
}

function showTraces() {
  const trace = byNumber.get(view.trace);
  const others = trace ? samePuzzle(trace) : [];
  const other = others.find(({ number }) => number === view.beside);
  const name = ({ model, repeat }) => symbols.get(model).textContent + (repeat ? `, repeat ${repeat}` : "");
  beside.replaceChildren(new Option(others.length ? "Nothing" : "No other response to this puzzle", ""));
  for (const option of others) beside.add(new Option(name(option), option.number, false, option === other));
  beside.disabled = !others.length;
  const shown = [trace, other].filter(Boolean);
  showKey(shown);

  panes.replaceChildren();
  const options = { colouring: colour.value, search: searchPattern() };
  const scrolls = shown.map((one) => addPane(panes, one, { ...options, at: one === trace ? view.at : null }));
  for (const scroll of scrolls) scroll();
  if (!trace) panes.append(absentTrace());
}

function absentTrace() {
  if (view.trace === undefined) return element("p", {}, "No trace matches.");
  if (!(view.trace < settings.total)) return element("p", {}, `This study has no trace ${view.trace}.`);
  const command = element("code", {}, `aha-eval show DIR ${view.trace}`);
  return element("p", {}, `Trace ${view.trace} is not in this page. Read it in a terminal with `, command);
}

// Opens a trace. The model that stood beside the last one stays, if it answered this puzzle too.
function openTrace(number, changeHistory = "pushState") {
  const [trace, partner] = [byNumber.get(number), byNumber.get(view.beside)];
  const other = trace && partner && samePuzzle(trace).find(({ model }) => model === partner.model);
  Object.assign(view, { trace: number, beside: other?.number ?? null, at: null });
  writeAddress(changeHistory);
  showTraces();
}

function writeAddress(changeHistory) {
  const second = view.beside === null ? "" : `&beside=${view.beside}`;
  const address = view.trace === undefined ? "#traces" : `#trace=${view.trace}${second}`;
  if (address !== location.hash) history[changeHistory](null, "", address);
}

function followAddress() {
  const address = new URLSearchParams(location.hash.slice(1));
  const read = (name) => (/^\d+$/.test(address.get(name)) ? Number(address.get(name)) : null);
  if (read("trace") === null) return;
  Object.assign(view, { trace: read("trace"), beside: read("beside"), at: read("at") });
  if (byNumber.has(view.trace) && !matching.includes(byNumber.get(view.trace))) {
    filters.reset();
    applyFilters();
  }
  showTraces();
  markCurrent();
  filters.scrollIntoView();
  panes.querySelector(".text")?.focus({ preventScroll: true });
}

filters.addEventListener("submit", (event) => event.preventDefault());
filters.addEventListener("input", () => {
  applyFilters();
  const stays = matching.some(({ number }) => number === view.trace);
  openTrace(stays ? view.trace : matching[0]?.number, "replaceState");
  markCurrent();
});
list.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  openTrace(Number(link.dataset.trace));
  markCurrent();
});
list.addEventListener("keydown", (event) => {
  const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const next = matching[matching.findIndex(({ number }) => number === view.trace) + step];
  if (!next) return;
  openTrace(next.number, "replaceState");
  markCurrent().focus({ preventScroll: true });
});
colour.addEventListener("change", () => {
  const places = [...panes.querySelectorAll(".text")].map((text) => text.scrollTop);
  showTraces();
  panes.querySelectorAll(".text").forEach((text, index) => (text.scrollTop = places[index]));
});
beside.addEventListener("change", () => {
  view.beside = beside.value ? Number(beside.value) : null;
  writeAddress("pushState");
  showTraces();
});
window.addEventListener("hashchange", followAddress);
// A link to the address that is already current changes nothing, so no event would bring the viewer back.
document.addEventListener("click", (event) => {
  if (!event.defaultPrevented && event.target.closest("a")?.hash === location.hash) followAddress();
});

for (const field of ["model", "task", "level"]) {
  const values = [...new Set(traces.map((trace) => trace[field]))].filter((value) => value !== null);
  values.sort((a, b) => String(a).localeCompare(String(b), "en", { numeric: true }));
  const label = (value) => (field === "model" ? symbols.get(value).textContent : value);
  for (const value of values) filters.elements[field].add(new Option(label(value), JSON.stringify(value)));
  filters.elements[field].disabled = !values.length;
}
for (const option of colour.options) {
  option.disabled = option.value in settings.scales && !traces.some((trace) => trace[option.value]);
}
colour.value = [...colour.options].find((option) => !option.disabled).value;
applyFilters();
showTraces();
markCurrent();
followAddress();
