// All that comes from the user or the model is put into the page as text, never as HTML.

const $ = (selector) => document.querySelector(selector);
let model = null;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function say(message, failed = false) {
  $("#status").textContent = message;
  $("#status").classList.toggle("failed", failed);
}

async function ask(path, query) {
  const token = $("#token").value.trim();
  const response = await fetch(path, {
    method: query ? "POST" : "GET",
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

async function describeModel() {
  const first = model === null;
  model = await ask("model");
  $("#about").textContent = `${model.src} → ${model.tgt} · version ${model.model_version}`;
  if (first) $("#level").value = model.level;
  $("#domains").hidden = model.clusters.length === 0;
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

function storedPairs(matches) {
  const pairs = matches.map(({ src, tgt, similarity, origin }) =>
    element(
      "p",
      {},
      element("span", { dir: "auto", lang: model.src }, src),
      element("span", { dir: "auto", lang: model.tgt }, tgt),
      element("span", { className: "note" }, `${Math.round(100 * similarity)}% · ${origin}`),
    ),
  );
  return element("details", { className: "matches" }, element("summary", {}, "Stored pairs"), ...pairs);
}

function row(source, translation) {
  const { text, confidence, flags, matches, why } = translation;
  const target = element("td", { dir: "auto", lang: model.tgt }, text);
  target.append(...flags.map((flag) => element("span", { className: "flag" }, model.flags[flag])));
  if (matches.length > 0) target.append(storedPairs(matches));
  const gauge = confidence === null
    ? []
    : [element("meter", { value: confidence }), `${Math.round(100 * confidence)}%`];
  const reasons = why
    ? [element("details", { className: "why" }, element("summary", {}, "Why"), why)]
    : [];
  return element(
    "tr",
    {},
    element("td", { dir: "auto", lang: model.src }, source),
    target,
    element("td", {}, ...translatedBy(translation)),
    element("td", {}, ...gauge),
    element("td", {}, ...reasons),
  );
}

async function translate() {
  const documents = $("#text").value
    .split(/\n\s*\n/)
    .map((lines) => lines.split("\n").filter((line) => line.trim()));
  const sources = documents.flat();
  const started = performance.now();
  say("Translating…");
  const answer = await ask("translate", { documents, level: $("#level").value });
  const seconds = ((performance.now() - started) / 1000).toFixed(2);
  if (answer.model_version !== model?.model_version) await describeModel();
  $("#results tbody").replaceChildren(...answer.translations.map((each, n) => row(sources[n], each)));
  $("#results").hidden = sources.length === 0;
  say(`${sources.length} ${sources.length === 1 ? "segment" : "segments"} in ${seconds} s`);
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
$("#text").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) $("#send").click();
});
attempt(describeModel);
