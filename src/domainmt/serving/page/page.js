// All that comes from the user or the model is put into the page as text, never as HTML.

const $ = (selector) => document.querySelector(selector);
let model = null;
let shownQuery = null;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function say(message, failed = false) {
  $("#status").textContent = message;
  $("#status").classList.toggle("failed", failed);
}

async function ask(method, path, query) {
  const token = $("#token").value.trim();
  const response = await fetch(path, {
    method,
    headers: { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) },
    body: query && JSON.stringify(query),
  }).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  $("#login").hidden = response.status !== 401;
  if (response.status === 401) throw new Error(token ? "That is not the server's token." : "");
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.detail);
  return answer;
}

function chip(expert, name) {
  const made = element("span", { className: expert === null ? "chip shared" : "chip" }, name);
  // The golden angle keeps any number of hues apart.
  if (expert !== null) made.style.setProperty("--hue", 250 + 137.5 * expert);
  return made;
}

function showVersion({ model_version, corrections }) {
  const facts = [`${model.src} → ${model.tgt}`, `version ${model_version}`];
  $("#about").textContent = [...facts, ...(corrections ? [`corrections ${corrections}`] : [])].join(" · ");
}

async function describeModel() {
  const first = model === null;
  model = await ask("GET", first ? "model" : `model?tgt=${encodeURIComponent($("#tgt").value)}`);
  showVersion(model);
  if (first) {
    $("#level").value = model.level;
    $("#tgt").append(...model.targets.map((tgt) => new Option(tgt)));
  }
  $("#language").hidden = model.targets.length === 1;
  $("#routing").hidden = $("#domains").hidden = model.clusters.length === 0;
  $("#domains ul").replaceChildren(
    ...model.clusters.map(({ cluster, name, keywords, has_expert }) => {
      const notes = [keywords.join(", "), has_expert ? "" : "no expert"].filter(Boolean);
      const note = element("span", { className: "note" }, notes.join(" · "));
      return element("li", {}, chip(has_expert ? cluster : null, name), note);
    }),
  );
}

function translatedBy({ expert, expert_name, fallback, reason, from_memory }) {
  if (expert !== null) return [chip(expert, expert_name ?? "expert")];
  if (fallback) return [chip(null, reason === "strange" ? "fallback" : "shared model")];
  return from_memory ? [chip(null, "memory")] : [];
}

const percent = (share) => `${Math.round(100 * share)}%`;
const link = (text, onclick) => element("button", { type: "button", className: "link", onclick }, text);

function storedPairs(matches, query) {
  const pairs = matches.map(({ src, tgt, similarity, origin }) => {
    const forget = () => attempt(() => teach("DELETE", { src, tgt }, query));
    return element(
      "p",
      {},
      element("span", { dir: "auto", lang: model.src }, src),
      element("span", { dir: "auto", lang: query.tgt }, tgt),
      element("span", { className: "note" }, [percent(similarity), origin].filter(Boolean).join(" · ")),
      ...(model.learns ? [link("Forget this pair", forget)] : []),
    );
  });
  return element("details", { className: "matches" }, element("summary", {}, "Stored pairs"), ...pairs);
}

// Swaps a translation for a form, which stays until the correction is safe.
function edit(shown, src, text, query) {
  const field = element("textarea", { value: text, dir: "auto", lang: query.tgt, required: true, ariaLabel: "Correction" });
  const close = () => form.replaceWith(shown);
  const form = element("form", { className: "editor" }, field, element("button", { title: "Ctrl+Enter" }, "Save"), link("Cancel", close));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    attempt(() => teach("POST", { src, tgt: field.value }, query, close));
  });
  shown.replaceWith(form);
  field.focus();
}

async function teach(method, pair, query, onSaved) {
  await ask(method, "memory", { pairs: [pair], tgt: query.tgt });
  onSaved?.();
  // Similar sentences follow at once. Other corrections that are being typed stay.
  const rows = await rowsFor(query);
  $("#results tbody").querySelectorAll("tr").forEach((old, n) => {
    if (query === shownQuery && !old.querySelector(".editor")) old.replaceWith(rows[n]);
  });
  say(method === "POST" ? "Learned." : "Forgotten.");
}

function row(source, translation, query) {
  const { text, quality, confidence, flags, matches, why } = translation;
  const shown = element("div", {}, element("span", { className: "text", dir: "auto", lang: query.tgt }, text));
  if (model.learns) shown.append(link("Edit", () => edit(shown, source, text, query)));
  const notes = flags.map((flag) => element("span", { className: "flag" }, model.flags[flag]));
  if (matches.length > 0) notes.push(storedPairs(matches, query));
  const gauge = quality === null
    ? []
    : [element("meter", { value: quality, low: 0.4, high: 0.7, optimum: 1 }), percent(quality)];
  const summary = confidence === null ? "Why" : `${percent(confidence)} sure`;
  const reasons = why ? [element("details", { className: "why" }, element("summary", {}, summary), why)] : [];
  return element(
    "tr",
    {},
    element("td", { className: "text", dir: "auto", lang: model.src }, source),
    element("td", {}, shown, ...notes),
    element("td", { className: "quality" }, ...gauge),
    element("td", {}, ...translatedBy(translation), ...reasons),
  );
}

async function rowsFor(query) {
  const answer = await ask("POST", "translate", query);
  if (query.tgt === model.tgt) {
    if (answer.model_version !== model.model_version) await describeModel();
    showVersion(answer);
  }
  const sources = query.documents.flat();
  return answer.translations.map((each, n) => row(sources[n], each, query));
}

async function translate() {
  if (model === null) await describeModel();
  const documents = $("#text").value
    .split(/\n\s*\n/)
    .map((lines) => lines.split("\n").filter((line) => line.trim()));
  const query = { documents, level: $("#level").value, tgt: $("#tgt").value };
  const started = performance.now();
  say("Translating…");
  const rows = await rowsFor(query);
  const seconds = ((performance.now() - started) / 1000).toFixed(2);
  shownQuery = query;
  $("#results tbody").replaceChildren(...rows);
  $("#results").hidden = rows.length === 0;
  say(`${rows.length} ${rows.length === 1 ? "segment" : "segments"} in ${seconds} s`);
}

async function attempt(action) {
  $("#send").disabled = true;
  say("");
  await action().catch((error) => say(error.message, true));
  $("#send").disabled = false;
}

for (const [form, action] of [["#login", describeModel], ["#query", translate]]) {
  $(form).addEventListener("submit", (event) => {
    event.preventDefault();
    attempt(action);
  });
}
$("#tgt").addEventListener("change", () => attempt(describeModel));
document.addEventListener("keydown", ({ key, ctrlKey, metaKey, target }) => {
  if (key === "Enter" && (ctrlKey || metaKey)) target.form?.querySelector("button").click();
});
attempt(describeModel);
