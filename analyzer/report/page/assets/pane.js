// One trace with its heading, its buttons and a line that describes the current sentence.

const symbols = new Map(
  [...document.getElementById("symbols").content.children].map((node) => [JSON.parse(node.dataset.model), node]),
);
const modelLabel = (model) => symbols.get(model).cloneNode(true);

function badges(trace) {
  const badge = (tone, text) => element("span", { className: `badge ${tone}` }, text);
  const outcome = trace.outcome ? [badge(trace.outcome === "correct" ? "good" : "bad", trace.outcome)] : [];
  return [...outcome, ...trace.collapse.map((kind) => badge("unsure", kind.replace("_", " ")))];
}

function describeSentence(trace, index) {
  const parts = [`Sentence ${index + 1} of ${trace.starts.length}`];
  if (trace.prob?.[index] != null) parts.push(`probability ${trace.prob[index].toFixed(3)}`);
  if (trace.rasm?.[index] != null) parts.push(`RASM ${trace.rasm[index].toFixed(2)}`);
  if (trace.reflections.includes(index)) parts.push("reflection");
  return parts.join(" · ");
}

function promptFold(trace) {
  if (trace.prompt === null) return "";
  const summary = element("summary", {}, "Prompt");
  return element("details", { className: "prompt" }, summary, element("div", {}, trace.prompt));
}

// Adds the pane to `parent`. The function that it returns scrolls to the offset `at`, or to the first match.
function addPane(parent, trace, { colouring, search, at }) {
  const { root, spans, landmarks, hitSpans } = renderResponse(trace, colouring, search);
  const text = element("div", { className: "text", tabIndex: 0, role: "region" }, promptFold(trace), root);
  text.ariaLabel = `Trace ${trace.number}`;
  if (!trace.text) text.append(element("p", { className: "absent" }, "The response is empty."));
  const hint = "Point at a sentence, or step through them with ← and →.";
  const readout = element("p", { className: "readout", ariaLive: "polite" }, hint);
  let current = -1;

  function reveal(node) {
    const fold = node.closest("details");
    if (fold) fold.open = true;
    text.scrollTop = node.offsetTop - text.clientHeight / 3;
  }

  function select(index, scroll = true) {
    if (!spans[index]?.length) return;
    for (const span of spans[current] ?? []) span.classList.remove("current");
    for (const span of spans[index]) span.classList.add("current");
    current = index;
    readout.textContent = describeSentence(trace, index);
    if (scroll) reveal(spans[index][0]);
  }

  // A button that goes to each of `places` in turn.
  function jump(label, places, go) {
    if (!places.length) return "";
    let next = 0;
    const name = places.length > 1 ? `${label} (${places.length.toLocaleString("en")})` : label;
    return element("button", { type: "button", onclick: () => go(places[next++ % places.length]) }, name);
  }

  text.addEventListener("mousemove", ({ target }) => select(Number(target.dataset.sentence), false));
  text.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step || event.altKey || event.shiftKey || event.metaKey) return;
    event.preventDefault();
    select(current + step);
  });

  const labels = [...new Set(landmarks.map(({ label }) => label))];
  const named = (label) => landmarks.filter((mark) => mark.label === label).map(({ node }) => node);
  const link = element("a", { href: `#trace=${trace.number}`, title: "A link to this trace" });
  link.append(`Trace ${trace.number}`);
  const header = element(
    "header",
    {},
    element("h3", {}, modelLabel(trace.model), ...badges(trace)),
    element("p", {}, link, ` · ${[trace.place, ...trace.facts].join(" · ")}`),
    element(
      "div",
      { className: "jumps" },
      jump("Next reflection", trace.reflections, select),
      ...labels.map((label) => jump(label, named(label), reveal)),
      jump("Next match", hitSpans, reveal),
    ),
  );
  parent.append(element("article", { className: "pane" }, header, text, readout));
  return () => {
    if (at != null) select(trace.ends.findIndex((end) => end > at));
    else if (hitSpans.length) reveal(hitSpans[0]);
  };
}
