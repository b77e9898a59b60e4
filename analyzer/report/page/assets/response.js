// Turns one trace into elements. Text enters the page as text nodes only, never as markup.

const { settings, traces } = JSON.parse(document.getElementById("trace-data").textContent);
const SHORTEST_LOOP_SHOWN = 300; // characters before the fold, so that a short period still looks like a loop

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// The study counts code points, as Python does. JavaScript counts an emoji as two units.
function offsetConverter(text) {
  if (!/[\ud800-\udfff]/.test(text)) return (offset) => Math.min(offset, text.length);
  const units = [0];
  for (const character of text) units.push(units.at(-1) + character.length);
  return (offset) => units[offset] ?? text.length;
}

function shade(scale, value) {
  const last = scale.colours.length - 1;
  const place = last * Math.min(1, Math.max(0, (value - scale.low) / (scale.high - scale.low)));
  const below = Math.min(last - 1, Math.floor(place));
  const [from, to] = scale.colours.slice(below, below + 2);
  return `color-mix(in srgb, ${from}, ${to} ${Math.round(100 * (place - below))}%)`;
}

// A trace without scores has its reflections coloured, whatever was asked for.
function sentenceColour(trace, index, colouring, isReflection) {
  if (!trace[colouring]) return isReflection ? settings.reflectionColour : "";
  const value = trace[colouring][index];
  return value === null ? "" : shade(settings.scales[colouring], value);
}

// Given ranges in order, says which one holds each of a rising series of offsets, or -1.
function rangeFinder(ranges) {
  let index = 0;
  return (offset) => {
    while (index < ranges.length && ranges[index][1] <= offset) index++;
    return index < ranges.length && ranges[index][0] <= offset ? index : -1;
  };
}

function foldOffset(trace, toUnits) {
  if (!trace.loop) return null;
  const offset = toUnits(trace.loop.onset + Math.max(trace.loop.period, SHORTEST_LOOP_SHOWN));
  return offset < trace.text.length ? offset : null;
}

function loopFold(trace, offset) {
  const hidden = [...trace.text.slice(offset)].length.toLocaleString("en");
  const period = trace.loop.period.toLocaleString("en");
  const summary = element("summary", {}, `${hidden} more characters of the loop (period ${period})`);
  return element("details", { className: "loop" }, summary);
}

// Cuts the text wherever anything starts or ends, and makes a span of each piece.
function renderResponse(trace, colouring, search) {
  const { text } = trace;
  const toUnits = offsetConverter(text);
  const sentences = trace.starts.map((start, index) => [toUnits(start), toUnits(trace.ends[index])]);
  const reflections = new Set(trace.reflections);
  const openers = trace.openers.map((span) => span.map(toUnits));
  const hits = search ? [...text.matchAll(search)].map((hit) => [hit.index, hit.index + hit[0].length]) : [];
  const landmarks = trace.landmarks.map((landmark) => {
    const node = element("span", { role: "note", ariaLabel: landmark.label });
    node.className = `landmark ${landmark.kind}`;
    return { ...landmark, offset: toUnits(landmark.offset), node };
  });
  const fold = foldOffset(trace, toUnits);
  const ends = [[0, text.length, fold ?? 0], landmarks.map(({ offset }) => offset), sentences, openers, hits];
  const cuts = [...new Set(ends.flat(2))].sort((a, b) => a - b);

  const root = element("div", { className: "response" });
  const spans = sentences.map(() => []);
  const hitSpans = [];
  const [sentenceAt, openerAt, hitAt] = [sentences, openers, hits].map(rangeFinder);
  let parent = root;
  let nextLandmark = 0;
  cuts.slice(0, -1).forEach((start, cut) => {
    if (start === fold) parent = root.appendChild(loopFold(trace, fold));
    while (landmarks[nextLandmark]?.offset === start) parent.append(landmarks[nextLandmark++].node);
    const span = parent.appendChild(element("span", {}, text.slice(start, cuts[cut + 1])));
    const index = sentenceAt(start);
    if (index < 0) {
      span.className = "between";
    } else {
      span.dataset.sentence = index;
      span.style.background = sentenceColour(trace, index, colouring, reflections.has(index));
      spans[index].push(span);
    }
    if (openerAt(start) >= 0) span.classList.add("opener");
    const hit = hitAt(start);
    if (hit >= 0) {
      span.classList.add("hit");
      hitSpans[hit] ??= span;
    }
  });
  return { root, spans, landmarks, hitSpans };
}
