"use strict";
// The map's colouring, search and reading. Corpus text reaches the page only as textContent.
(() => {
  const part = (name) => document.getElementById(`map-${name}`);
  if (!part("data")) return;
  const { texts, colourings } = JSON.parse(part("data").textContent);
  const plane = part("plane");
  const points = [...part("points").children];
  const places = points.map((point) => ["x", "y"].map((axis) => +point.getAttribute(axis)));
  const searched = texts.map((text) => text.toLowerCase());
  let colouring, alone, shown, current;

  // As in parts.html.
  const colour = (group) => (group < 0 ? "grey" : `c${group % 7}`);
  const shape = (group) => `#shape-${Math.floor(Math.max(group, 0) / 7) % 4}`;
  const nameIn = ({ names, numbered }, group) =>
    group < 0 ? "other" : numbered ? `${group} ${names[group]}` : names[group];
  const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

  function make(tag, attributes, ...children) {
    const drawn = ["svg", "use", "text"].includes(tag);
    const node = drawn ? document.createElementNS(plane.namespaceURI, tag) : document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    node.append(...children);
    return node;
  }

  function legendEntry(group) {
    const swatch = make(
      "svg",
      { class: `swatch ${colour(group)}`, viewBox: "-6 -6 12 12" },
      make("use", { href: shape(group) }),
    );
    const name = make("bdi", {}, nameIn(colouring, group));
    const button = make("button", { type: "button", value: group }, swatch, name);
    button.addEventListener("click", () => {
      alone = alone === group ? null : group;
      filter();
    });
    return button;
  }

  // A cluster's number stands where its points are thickest, so colour is never the only cue.
  function numerals(groups) {
    const taken = [];
    return groups.flatMap((group) => {
      const own = places.filter((_, n) => colouring.groups[n] === group);
      const free = own.filter((place) => taken.every((other) => distance(place, other) > 32));
      if (!free.length) return [];
      const crowds = free.map((place) => own.filter((other) => distance(place, other) < 60).length);
      const [x, y] = free[crowds.indexOf(Math.max(...crowds))];
      taken.push([x, y]);
      return make("text", { x, y }, group);
    });
  }

  function recolour() {
    colouring = colourings[part("colouring").selectedIndex];
    alone = null;
    colouring.groups.forEach((group, n) => {
      points[n].setAttribute("class", colour(group));
      points[n].setAttribute("href", shape(group));
    });
    const groups = [...new Set(colouring.groups)].sort((a, b) => (a < 0) - (b < 0) || a - b);
    part("legend").replaceChildren(...groups.map(legendEntry));
    part("numbers").replaceChildren(...(colouring.numbered ? numerals(groups) : []));
    filter();
  }

  function filter() {
    const sought = part("search").value.trim().toLowerCase();
    shown = [];
    points.forEach((point, n) => {
      const kept = (alone === null || colouring.groups[n] === alone) && searched[n].includes(sought);
      point.classList.toggle("faded", !kept);
      if (kept) shown.push(n);
    });
    for (const button of part("legend").children) {
      button.setAttribute("aria-pressed", +button.value === alone);
    }
    const all = shown.length === points.length;
    part("count").textContent = all ? "" : `${shown.length} of ${points.length.toLocaleString("en")}`;
  }

  function read(n) {
    if (n === undefined) return;
    current = n;
    part("ring").setAttribute("cx", places[n][0]);
    part("ring").setAttribute("cy", places[n][1]);
    part("ring").removeAttribute("visibility");
    part("text").textContent = texts[n];
    const line = (each) => make("span", {}, `${each.title}: `, make("bdi", {}, nameIn(each, each.groups[n])));
    const told = colourings.filter((each) => each === colouring || !each.numbered || each === colourings[0]);
    part("groups").replaceChildren(...told.map(line));
  }

  function readNearest(event) {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(plane.getScreenCTM().inverse());
    const gaps = shown.map((n) => distance(places[n], [x, y]));
    const least = Math.min(...gaps);
    if (least < 30) read(shown[gaps.indexOf(least)]);
  }

  function step(event) {
    const direction = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    if (!direction) return;
    event.preventDefault();
    const order = [...shown].sort((a, b) => direction * (places[a][0] - places[b][0] || a - b));
    read(order[(order.indexOf(current) + 1) % order.length]);
  }

  part("colouring").addEventListener("change", recolour);
  part("search").addEventListener("input", filter);
  plane.addEventListener("pointermove", readNearest);
  plane.addEventListener("pointerdown", readNearest);
  plane.addEventListener("keydown", step);
  for (const node of document.querySelectorAll("#map [hidden]")) node.hidden = false;
  recolour();
})();
