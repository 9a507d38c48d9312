// The patient browser. Its data is written by src/report/browser.c. Texts reach the page only as
// text nodes.
"use strict";

const PAGE_OF_PATIENTS = 200;
const ROLES = {
  train: "The model learned from this diagnosis, so the risk is no test of it.",
  val: "This diagnosis helped to tune and calibrate the model.",
  test: "This diagnosis was kept from the model.",
  cohort: "This patient was in the cohort that the model was fitted on.",
};

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const hasPositive = data.threshold !== null;
const patients = data.cards
  .filter(Boolean)
  .map(([[id, role, caution], risk, predicted, label, column, similar, record, names]) => (
    { id, role, caution, risk, predicted, label, column, similar, record, names }));
// With sparse features there are no columns, and each card names its own reasons.
const isSparse = data.columns.length === 0;
const patientsById = new Map(patients.map((patient) => [patient.id, patient]));
let current = null;

function element(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  node.append(...children.filter((child) => child !== null));
  return node;
}

function heading(name, scope, ...children) {
  return Object.assign(element(name, ...children), { scope });
}

function table(name, headings, rows) {
  const cells = headings.map(([kind, text]) => heading(kind, "col", text));
  return element(name, element("tr", ...cells), ...rows);
}

function button(name, action, ...children) {
  return Object.assign(element(name, ...children), { onclick: action });
}

function percent(share) {
  if (share < 0.001) return "<0.1%";
  return share > 0.999 ? ">99.9%" : `${(100 * share).toFixed(1)}%`;
}

const digits = (value, count) => String(Number(value.toPrecision(count)));
const signed = (value) => (value <= -0.005 ? "−" : "+") + Math.abs(value).toFixed(2);
const riskOf = (logOdds) => 1 / (1 + Math.exp(-logOdds));
const isCoded = hasPositive && data.classes[1] === "1";
const classNames = isCoded ? ["no", "yes"] : data.classes;
const diagnosis = (label) => (label < 0 ? "not known" : classNames[label]);

function unpack(patient) {
  const bytes = Uint8Array.from(atob(patient.record), (letter) => letter.charCodeAt(0));
  const view = new DataView(bytes.buffer);
  let at = 0;
  const next = () => view.getFloat32((at += 4) - 4, true);
  const reason = () => ({ column: next(), size: next(), through: next() });
  const reasons = Array.from({ length: data.reasons }, reason)
    .filter((_, i) => !isSparse || patient.names[i] !== null);
  const baseline = next();
  const rest = { size: next(), through: next() };
  const values = data.columns.map(next);
  const imputed = data.columns.map((_, c) => Boolean((bytes[at + (c >> 3)] >> (c & 7)) & 1));
  return { reasons, baseline, rest, values, imputed, names: patient.names };
}

function columnName(c) {
  const [name, description] = data.columns[c].names;
  return description ? [description, " ", element("small", name)] : [name];
}

function valueOf(card, c) {
  const { categories } = data.columns[c];
  const value = card.values[c];
  const text = categories ? categories[value] : digits(value, card.imputed[c] ? 3 : 6);
  return element(card.imputed[c] ? "span.imputed" : "span", text);
}

// Makes marks that lie between two values, on a track that runs from `low` to `high`.
function marker(low, high) {
  const place = (value) =>
    high > low ? 100 * Math.min(Math.max((value - low) / (high - low), 0), 1) : 50;
  return (name, from, to) => {
    const node = element(name);
    node.style.left = `${place(Math.min(from, to ?? from))}%`;
    if (to !== undefined) node.style.width = `${Math.abs(place(to) - place(from))}%`;
    return node;
  };
}

function reasonName(card, reason) {
  if (isSparse) return [card.names[reason.column] ?? "All other features"];
  if (reason.column === undefined) return [`${data.allReasons - data.reasons} other columns`];
  return [...columnName(reason.column), ": ", valueOf(card, reason.column)];
}

function waterfall(card) {
  let end = card.baseline;
  const steps = [...card.reasons, ...(data.allReasons > data.reasons ? [card.rest] : [])].map(
    (reason) => ({
      ...reason, start: end, turn: end + reason.size - reason.through, end: (end += reason.size),
    }));
  const reached = steps.flatMap((step) => [step.start, step.turn, step.end]);
  const mark = marker(Math.min(...reached), Math.max(...reached));
  const linked = steps.some((step) => Math.abs(step.through) >= 0.005);
  const bar = (kind, from, to) => mark(`span.${kind}.${to > from ? "raises" : "lowers"}`, from, to);
  const numbers = (own, through) =>
    (linked ? [own, through] : [own]).map((text) => element("td.number", text));
  const total = (name, logOdds) => element("tr.total",
    heading("th", "row", element("b", `${name}: ${percent(riskOf(logOdds))}`)),
    element("td", element("div.track", mark("span.step", logOdds))), ...numbers("", ""));
  const rows = steps.map((step) => {
    const own = step.size - step.through;
    return element("tr",
      heading("th", "row", ...reasonName(card, step)),
      element("td", element(own * step.through < 0 ? "div.track.opposed" : "div.track",
        mark("span.step", step.end), bar("own", step.start, step.turn),
        linked ? bar("through", step.turn, step.end) : null)),
      ...numbers(signed(own), signed(step.through)));
  });
  const key = (kind, text) => element("i", element(`span.${kind}`), text);
  const headings = [["th", "Value"], ["th", ""], ["th.number", linked ? "Own" : "Effect"]];
  return [
    element("p.aside.key", key("own.raises", "raises it"), " ", key("own.lowers", "lowers it"), " ",
      linked ? key("through.raises", "through similar patients' values") : null),
    table("table.waterfall", linked ? [...headings, ["th.number", "Similar"]] : headings,
      [total("Baseline", card.baseline), ...rows, total("This patient", end)]),
    element("p.aside", "The baseline is the risk of a typical patient. Effects are in log-odds: " +
      "+0.69 doubles the odds. These are the model's reasons, and no proof of cause."),
  ];
}

function masks(card) {
  const mark = marker(0, 1);
  const rows = card.reasons.map((reason) => element("tr",
    heading("th", "row", ...reasonName(card, reason)),
    element("td", element("div.track", mark("span.own.lowers", 0, reason.size))),
    element("td.number", reason.size.toFixed(2))));
  return [
    table("table.waterfall", [["th", "Value"], ["th", ""], ["th.number", "Mask"]], rows),
    element("p.aside", "GNNExplainer's masks: 1 if the prediction needs the column, 0 if it " +
      "does not. They do not say which way a value pushes."),
  ];
}

function againstCohort(card, c) {
  const { range, shares } = data.columns[c];
  const value = card.values[c];
  if (!range) return [element("small", `${percent(shares[value])} of the cohort`)];
  const [least, tailLow, low, median, high, tailHigh, greatest] = range;
  const from = Math.min(tailLow, value);
  const to = Math.max(tailHigh, value);
  const mark = marker(from, to);
  const shown = Number(digits(value, 6)); // as the range is rounded
  const beyond = shown < least ? "below all" : shown > greatest ? "above all" : "";
  return [
    element("div.track", mark("span.extent", tailLow, tailHigh), mark("span.usual", low, high),
      mark("span.median", median), mark(card.imputed[c] ? "span.dot.hollow" : "span.dot", value)),
    element("small.ends", element("span", digits(from, 3)), element("b", beyond),
      element("span", digits(to, 3))),
  ];
}

function values(card) {
  const leading = card.reasons.map((reason) => reason.column);
  const others = [...data.columns.keys()].filter((c) => !leading.includes(c));
  const listed = (columns) => table("table.values",
    [["th", "Column"], ["th", "Value"], ["th", "In the cohort"]],
    columns.map((c) => element("tr", heading("th", "row", ...columnName(c)),
      element("td", valueOf(card, c)), element("td", ...againstCohort(card, c)))));
  const unseen = data.allReasons - data.columns.length;
  return [
    listed(leading),
    element("p.aside", "The line spans the middle 95% of the fitted cohort and the band 80%, " +
      "with a tick at the median. An imputed value was missing, and was filled in.",
      unseen ? ` The ${unseen} columns that matter least are not shown.` : null),
    others.length
      ? element("details", element("summary", `${others.length} more columns`), listed(others))
      : null,
  ];
}

function similarPatients(patient) {
  if (!patient.similar.length) return [];
  const named = patient.similar[0][0] !== null;
  const rows = patient.similar.map(([id, risk, label], i) => {
    const other = patientsById.get(id);
    const name = other ? button("button.link", () => show(other, true), id) : id;
    return element("tr", heading("th", "row", named ? name : `Fitted cohort, no. ${i + 1}`),
      element("td.number", percent(risk)), named ? element("td", diagnosis(label)) : null);
  });
  const headings = [["th", "Patient"], ["th.number", riskName(patient)]];
  return [
    element("h3", isSparse ? "Some of those linked to it" : "The most similar patients"),
    table("table.similar", named ? [...headings, ["th", "Diagnosis"]] : headings, rows),
    named ? null : element("p.aside", "A model keeps no ids or diagnoses of its cohort."),
  ];
}

function riskName(patient) {
  return hasPositive ? "Risk" : `Probability of ‘${classNames[patient.predicted]}’`;
}

function show(patient, scroll) {
  const card = unpack(patient);
  const tile = (value, text) => element("p", element("b", value), text);
  const rule = hasPositive ? `Predicted, from a risk of ${digits(100 * data.threshold, 4)}%` : "Predicted";
  current = patient;
  byId("card").replaceChildren(...[
    element("h2", patient.id),
    element("div.tiles", tile(percent(patient.risk), riskName(patient)),
      tile(classNames[patient.predicted], rule), tile(diagnosis(patient.label), "Diagnosis")),
    patient.caution ? element("p.warning", element("b", "Caution: "), `${patient.caution}.`) : null,
    ROLES[patient.role] ? element("p.aside", ROLES[patient.role]) : null,
    element("h3", "Why"),
    ...(data.masks ? masks(card) : waterfall(card)),
    ...(isSparse ? [] : [element("h3", "Values against the cohort"), ...values(card)]),
    ...similarPatients(patient),
  ].filter(Boolean));
  for (const entry of byId("list").children) markCurrent(entry);
  if (scroll) byId("card").scrollIntoView();
}

function markCurrent(entry) {
  entry.ariaCurrent = entry.patient === current ? "true" : null;
  return entry;
}

function listEntry(patient) {
  const facts = [
    hasPositive ? "" : `predicted: ${classNames[patient.predicted]}`,
    patient.label < 0 ? "" : `known: ${classNames[patient.label]}`,
    patient.caution ? "caution" : "",
  ];
  const entry = button("button", () => show(patient),
    element("span", patient.id, " ", element("small", facts.filter(Boolean).join(", "))),
    element("b", percent(patient.risk)));
  return markCurrent(Object.assign(entry, { patient }));
}

function listFrom(found, first) {
  const end = first + PAGE_OF_PATIENTS;
  byId("list").append(...found.slice(first, end).map(listEntry));
  if (end >= found.length) return;
  const more = button("button.link", () => {
    more.remove();
    listFrom(found, end);
  }, "Show more");
  byId("list").append(more);
}

const collator = new Intl.Collator("en", { numeric: true });
const ORDERS = {
  falling: (a, b) => b.risk - a.risk,
  rising: (a, b) => a.risk - b.risk,
  id: (a, b) => collator.compare(a.id, b.id),
};

// Without a positive class there is no one risk, and the surest are often the well.
function orderByClass() {
  const { options } = byId("order");
  options[0].text = "Surest";
  options[1].text = "Least sure";
  for (const k of [...new Set(patients.map((patient) => patient.predicted))].sort((a, b) => a - b)) {
    ORDERS[k] = (a, b) => (b.predicted === k) - (a.predicted === k) || b.risk - a.risk;
    options.add(new Option(`‘${classNames[k]}’ first`, k));
  }
}

// An id that is typed in full comes first.
function search() {
  const wanted = byId("search").value.trim().toLowerCase();
  const isExact = (patient) => patient.id.toLowerCase() === wanted;
  const order = ORDERS[byId("order").value];
  const found = patients
    .filter((patient) => patient.id.toLowerCase().includes(wanted))
    .sort((a, b) => isExact(b) - isExact(a) || order(a, b));
  byId("count").textContent =
    `${wanted ? `${found.length} of ` : ""}${patients.length} patient${patients.length === 1 ? "" : "s"}`;
  byId("list").replaceChildren();
  byId("list").scrollTop = 0;
  listFrom(found, 0);
  if (found.length) show(found[0]);
  else byId("card").replaceChildren(element("p", "No patient on this page has such an id."));
}

function paintHeatmap(image) {
  const { shades, colours } = image.dataset;
  const width = Number(image.dataset.columns);
  const palette = colours.split("#").slice(1).map((colour) =>
    [...colour.match(/../g).map((pair) => parseInt(pair, 16)), 255]);
  const pixels = new ImageData(width, shades.length / width);
  for (let i = 0; i < shades.length; i++)
    pixels.data.set(palette[shades.charCodeAt(i) - "a".charCodeAt(0)], 4 * i);
  const canvas = Object.assign(element("canvas"), { width, height: pixels.height });
  canvas.getContext("2d").putImageData(pixels, 0, 0);
  image.setAttribute("href", canvas.toDataURL());

  const columns = new Map(patients.map((patient) => [patient.column, patient]));
  const pointed = (event) => {
    const box = image.getBoundingClientRect();
    return columns.get(Math.max(Math.floor((width * (event.clientX - box.left)) / box.width), 0));
  };
  image.onmousemove = (event) => {
    const patient = pointed(event);
    byId("pointed").textContent = patient
      ? `${patient.id}: ${percent(patient.risk)}. Click to open the card.`
      : "This patient has no card on this page.";
  };
  image.onclick = (event) => pointed(event) && show(pointed(event), true);
}

byId("search").oninput = search;
byId("order").onchange = search;
if (!hasPositive) orderByClass();
search();
if (byId("cells")) paintHeatmap(byId("cells"));
