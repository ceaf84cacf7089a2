// Builds the page from its data, and follows the reader's choice of a step or a row.

const page = JSON.parse(document.getElementById("data").textContent);
const { steps } = page;
const [summary, script, details, canvas, graph, svg] = ["summary", "script", "details", "canvas", "graph", "edges"].map(
  (id) => document.getElementById(id),
);

/** An element from `tag.class.class`. A string among the children becomes text, never markup. */
function make(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  children.flat(Infinity).forEach((child) => child && element.append(child));
  return element;
}

function choosable(element, choose) {
  const act = (event) => (event.stopPropagation(), choose());
  element.tabIndex = 0;
  element.addEventListener("click", act);
  element.addEventListener("keydown", (event) => event.key === "Enter" && act(event));
  return element;
}

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const duration = (ms) => (ms < 1000 ? `${ms.toFixed(ms < 100 ? 1 : 0)} ms` : `${(ms / 1000).toFixed(2)} s`);
const timeOf = (step) => step.work.reduce((sum, work) => sum + work.milliseconds, 0);
const messagesOf = (index) => page.messages.filter((message) => message.steps.includes(index));
const severity = (message) => (message.is_error ? "error" : "warning");
const longest = steps.reduce((most, step) => Math.max(most, timeOf(step)), 0);

function size(bytes) {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(bytes, 1)) / 3));
  return `${(bytes / 1000 ** power).toFixed(power ? 1 : 0)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

// The script

function linesOf(pieces) {
  const lines = [make("code")];
  for (const [kind, text] of pieces) {
    text.split("\n").forEach((part, position) => {
      if (position) lines.push(make("code"));
      lines.at(-1).append(kind ? make(`span.${kind}`, part) : part);
    });
  }
  return lines.map((code, position) => make("div.line", make("span.number", String(position + 1)), code));
}

const lines = page.files.map((file) => linesOf(file.pieces));
const linesAt = (place) => lines[place.file].slice(place.first - 1, place.last);
page.files.forEach((file, index) => script.append(make("h2", file.name), make("div.listing", lines[index])));
page.messages.forEach((it) => it.place && linesAt(it.place).forEach((line) => line.classList.add(severity(it))));

// The cards

const rowElements = steps.map(() => []);

function exampleTable(step, index) {
  const width = Math.max(0, ...step.examples.map((row) => row.cells.length));
  const columns = step.schema ?? Array.from({ length: width }, (_, position) => [`$${position}`, ""]);
  const kinds = columns.map(([, type]) =>
    /^(int|long|float|double|big)/.test(type) ? ".numeric" : /^([({]|map)/.test(type) ? ".nested" : "",
  );
  const titled = (element, title) => Object.assign(element, { title });
  const cell = (text, position) =>
    text === null ? make("td.null", "null") : titled(make(`td${kinds[position] ?? ""}`, make("div", text)), text);
  const heading = ([name, type], position) =>
    titled(make(`th${kinds[position]}`, name, make("small", type)), `${name}: ${type}`);
  const mark = (text) => step.examples.some((row) => row.made_up) && make("th.mark", text);
  rowElements[index] = step.examples.map((row, position) => {
    const element = make(row.made_up ? "tr.made-up" : "tr", mark(row.made_up && "made up"), row.cells.map(cell));
    return choosable(element, () => chooseRow([index, position]));
  });
  const table = make(
    "table",
    make("thead", make("tr", mark(), columns.map(heading))),
    make("tbody", rowElements[index]),
  );
  return [make("div.rows", table), !step.examples.length && make("p.quiet", "no rows")];
}

function behaviour({ name, rows, is_possible }) {
  if (!rows.length) return make("span.chip.absent", `${is_possible ? "not shown" : "impossible"}: ${name}`);
  return choosable(make("span.chip", name), () => chooseRow(rows[0]));
}

/** The top operator in the last job to compute the step; for a LOAD, in the job that keeps the most of it. */
function resultOf(step) {
  const measured = step.work.filter((work) => work.rows !== null && !work.rereads);
  const tops = measured.filter((work, position) => work.job !== measured[position - 1]?.job);
  return (step.operator === "LOAD" ? tops.sort((a, b) => a.rows - b.rows) : tops).at(-1);
}

function figures(step, index) {
  if (step.operator === "STORE") {
    const { rows, bytes } = step.stored ?? {};
    return make(
      "p.figures",
      step.stored ? [make("b", counted(rows, "row")), make("span", size(bytes))] : "not written",
    );
  }
  const result = resultOf(step);
  if (!result) return make("p.figures.quiet", hasRun[index] ? "runs within other steps" : "not run");
  const tests = ["FILTER", "SPLIT", "SAMPLE", "ASSERT"].includes(step.operator);
  const isNarrowed = !tests && step.work.some((work) => work.job === result.job && work.text.startsWith("Filter"));
  const bar = make("div.bar", make("i"));
  bar.firstChild.style.width = `${longest && (100 * timeOf(step)) / longest}%`;
  const rows = make(
    "span",
    make("b", counted(result.rows, "row")),
    isNarrowed && make("small", " after later filters"),
  );
  return [make("p.figures", rows, make("span", duration(timeOf(step)))), bar];
}

/** A step has run if it was measured, if one that reads it has run, or if it was merged into one that it reads. */
const hasRun = steps.map((step) => Boolean(step.work.length || step.stored));
steps.forEach((step, index) => (hasRun[index] ||= step.rewrites.length > 0 && step.inputs.some((it) => hasRun[it])));
for (let index = steps.length - 1; index >= 0; index--) {
  if (hasRun[index]) steps[index].inputs.forEach((input) => (hasRun[input] = true));
}

const label = ({ file, first }) => (file ? `${page.files[file].name.split("/").at(-1)}:${first}` : `line ${first}`);

function card(step, index) {
  const body = step.examples
    ? [exampleTable(step, index), step.behaviours.length > 0 && make("p.chips", step.behaviours.map(behaviour))]
    : [make("p.fields", step.schema?.map(([name]) => name).join(", ") ?? "no schema"), figures(step, index)];
  const element = make(
    step.examples ? "article.card.wide" : "article.card",
    make(
      "h3",
      make("span.operator", step.operator),
      make("span.name", step.name),
      step.places[0] && make("small", label(step.places[0])),
    ),
    body,
    step.notes.map((note) => make("p.note.warning", note)),
    messagesOf(index).map((message) => make(`p.note.${severity(message)}`, message.summary)),
  );
  element.dataset.step = step.name;
  element.classList.toggle(
    "failed",
    messagesOf(index).some((message) => message.is_error),
  );
  return choosable(element, () => chooseStep(index));
}

const cards = steps.map(card);
const edges = drawGraph(
  graph,
  svg,
  steps.map((step) => step.inputs),
  cards,
);
if (!steps.length) graph.append(make("p.quiet", "No relation was defined."));

// The details

const section = (title, body) => body.length > 0 && [make("h4", title), body];
const messageList = (messages) => messages.map((message) => make(`pre.${severity(message)}`, message.text));
const terms = (pairs) =>
  pairs.length
    ? [
        make(
          "dl",
          pairs.map(([term, text]) => [make("dt", term), make("dd", text)]),
        ),
      ]
    : [];
const rewriteList = (rewrites) => terms(rewrites.map(({ name, purpose }) => [name, purpose]));

function workLine({ job, text, rows, milliseconds, memory, bytes_read }) {
  const measured = rows === null ? ["within the operator above it"] : [counted(rows, "row"), duration(milliseconds)];
  const sizes = [memory > 0 && `${size(memory)} held`, bytes_read > 0 && `${size(bytes_read)} read`].filter(Boolean);
  return make("div.work", make("code", text), make("small", [`job ${job}`, ...measured, ...sizes].join(" · ")));
}

const legend = () => [make("span.key.from", "where it came from"), " and ", make("span.key.to", "where it went"), "."];

function overview() {
  const help = steps.some((step) => step.examples)
    ? ["Choose a row to see ", legend()]
    : "Choose a step for its schema and its operators. Conditions and the keys of joins are tested as early as they " +
      "can be, so a step may count only the rows that pass later filters.";
  const messages = [...page.messages].sort((a, b) => b.is_error - a.is_error);
  return [
    section("Errors and warnings", messageList(messages)),
    make("p.quiet", help),
    section("Rewrites", rewriteList(page.rewrites)),
  ];
}

function stepDetails(step, index, row) {
  const field = (cell, position) => [step.schema?.[position][0] ?? `$${position}`, cell ?? make("i", "null")];
  return [
    make("h3", make("span.operator", step.operator), make("span.name", step.name)),
    section("Errors and warnings", messageList(messagesOf(index))),
    row && make("p.quiet", "The graph shows ", legend()),
    row && section(row.made_up ? "This row, which is made up" : "This row", terms(row.cells.map(field))),
    section("Schema", step.schema ? terms(step.schema) : [make("p.quiet", "unknown")]),
    section("As it ran", step.work.map(workLine)),
    hasRun[index] &&
      !step.stored &&
      !step.work.length &&
      make("p.quiet", "Rewrites have left it no operator of its own. Its work is counted in the steps around it."),
    section("Rewrites", rewriteList(page.rewrites.filter(({ name }) => step.rewrites.includes(name)))),
  ];
}

// Choosing

function reset(shown) {
  const marks = ["chosen", "from", "to", "lit"];
  document
    .querySelectorAll(marks.map((mark) => `.${mark}:not(.key)`).join())
    .forEach((it) => it.classList.remove(...marks));
  graph.classList.remove("tracing");
  details.replaceChildren(make("div", shown));
  details.scrollTop = 0;
}

function chooseStep(index, row) {
  reset(stepDetails(steps[index], index, row));
  cards[index].classList.add("chosen");
  const own = steps[index].places.flatMap(linesAt);
  own.forEach((line) => line.classList.add("chosen"));
  own[0]?.scrollIntoView({ block: "nearest" });
  edges.forEach(({ from, to, path }) => path.classList.toggle("lit", !row && (from === index || to === index)));
}

const children = steps.map((step) => (step.examples ?? []).map(() => []));
steps.forEach((step, index) =>
  step.examples?.forEach((row, position) =>
    row.parents.forEach(([at, parent]) => children[at][parent].push([index, position])),
  ),
);

/** Marks all the rows that `next` leads to from `start`, and the edges on the way. */
function trace(start, mark, next) {
  for (const pending = [start]; pending.length;) {
    const id = pending.pop();
    for (const [step, row] of next(id)) {
      const [upper, lower] = [Math.min(step, id[0]), Math.max(step, id[0])];
      edges.find(({ from, to }) => from === upper && to === lower)?.path.classList.add(mark);
      if (!rowElements[step][row].classList.contains(mark)) pending.push([step, row]);
      rowElements[step][row].classList.add(mark);
    }
  }
}

function chooseRow([step, row]) {
  if (rowElements[step][row].classList.contains("chosen")) return reset(overview());
  chooseStep(step, steps[step].examples[row]);
  graph.classList.add("tracing");
  rowElements[step][row].classList.add("chosen");
  trace([step, row], "from", ([at, position]) => steps[at].examples[position].parents);
  trace([step, row], "to", ([at, position]) => children[at][position]);
}

// An operator in parentheses comes before its statement's own step, which is the one that a line stands for.
const stepOfLine = new Map(steps.flatMap((step, index) => step.places.flatMap(linesAt).map((line) => [line, index])));
stepOfLine.forEach((index, line) => {
  line.classList.add("linked");
  line.addEventListener("click", () => {
    chooseStep(index);
    cards[index].scrollIntoView({ block: "nearest", inline: "nearest" });
  });
});
canvas.addEventListener("click", () => reset(overview()));
document.addEventListener("keydown", (event) => event.key === "Escape" && reset(overview()));

const fit = make("button", "Fit to the window");
fit.ariaPressed = "false";
fit.addEventListener("click", () => {
  const isFitting = fit.ariaPressed === "false";
  const scale = Math.min(1, canvas.clientWidth / graph.offsetWidth, canvas.clientHeight / graph.offsetHeight);
  graph.style.zoom = isFitting ? scale : "";
  fit.ariaPressed = String(isFitting);
  graph.querySelector(".card.chosen")?.scrollIntoView({ block: "center", inline: "center" });
});

const warnings = page.messages.filter((message) => !message.is_error).length;
document.title = `${page.title} · pigiron`;
summary.append(
  make("h1", page.title),
  make(page.has_failed ? "span.verdict.error" : "span.verdict", page.verdict),
  ...(warnings ? [make("span.verdict.warning", counted(warnings, "warning"))] : []),
  make("span.quiet", [counted(steps.length, "step"), ...page.facts].join(" · ")),
  fit,
);
reset(overview());
canvas.scrollLeft = (canvas.scrollWidth - canvas.clientWidth) / 2;
