"use strict";
const page = JSON.parse(document.getElementById("data").textContent);
const files = page.Files ?? [], arrows = page.Arrows ?? [];
const [search, count, panel, svg] = ["search", "count", "panel", "graph"].map(id => document.getElementById(id));
(page.Groups ?? []).forEach((group, i) => group.Members.forEach(at => files[at].colour = `hsl(${(210 + i * 137.5) % 360} 60% 52%)`));
const byRank = [...files].sort((a, b) => b.Rank - a.Rank);
const radius = file => 5 + 13 * Math.sqrt(file.Rank / byRank[0].Rank);

const margin = 70, xs = files.map(f => f.X), ys = files.map(f => f.Y);
const view = { x: Math.min(-100, ...xs) - margin, y: Math.min(-100, ...ys) - margin };
view.width = Math.max(100, ...xs) + margin - view.x;
view.height = Math.max(100, ...ys) + margin - view.y;

function add(parent, tag, text = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  return element;
}

function shape(parent, tag, attributes, text = "") {
  const element = parent.appendChild(document.createElementNS(svg.namespaceURI, tag));
  Object.entries(attributes).forEach(([name, value]) => element.setAttribute(name, value));
  element.textContent = text;
  return element;
}

function link(file) {
  const button = add(panel, "button");
  const dot = add(button, "span");
  dot.className = "dot";
  dot.style.background = file.colour;
  button.append(file.Path);
  button.onclick = () => choose(file);
}

function draw(lit, shownArrows, chosen) {
  svg.replaceChildren();
  for (const arrow of shownArrows) {
    const from = files[arrow.From], to = files[arrow.To];
    shape(svg, "line", { x1: from.X, y1: from.Y, x2: to.X, y2: to.Y, class: from === chosen ? "uses" : to === chosen ? "used" : "" });
  }
  for (const file of files) {
    const dot = shape(svg, "circle", { cx: file.X, cy: file.Y, r: radius(file), fill: file.colour, class: lit.includes(file) ? "" : "dim" });
    shape(dot, "title", {}, file.Path);
    dot.onclick = () => choose(file);
  }
  const size = Math.max(view.width, view.height) / 75, labels = [];
  for (const file of lit) {
    const name = file.Path.split("/").slice(/\/(__init__|index|mod)\./.test(file.Path) ? -2 : -1).join("/");
    const label = { x: file.X, y: file.Y - radius(file) - 3, half: name.length * size * 0.3 };
    if (labels.length < 60 && !labels.some(other => Math.abs(other.y - label.y) < size * 1.2 && Math.abs(other.x - label.x) < other.half + label.half)) {
      labels.push(label);
      shape(svg, "text", { x: label.x, y: label.y, "font-size": size }, name);
    }
  }
}

function choose(file) {
  const own = arrows.filter(arrow => files[arrow.From] === file || files[arrow.To] === file);
  const uses = own.map(arrow => files[arrow.To]).filter(other => other !== file);
  const users = own.map(arrow => files[arrow.From]).filter(other => other !== file);
  panel.replaceChildren();
  add(panel, "button", "← All files").onclick = list;
  add(panel, "h2", file.Path);
  for (const [title, others] of [["Uses, in orange", uses], ["Used by, in blue", users]]) {
    add(panel, "h2", `${title} (${others.length})`);
    others.forEach(link);
  }
  add(panel, "h2", "Symbols");
  (file.Symbols ?? []).forEach(name => add(panel, "div", name));
  draw([file, ...uses, ...users], own, file);
}

function list() {
  const words = search.value.trim().toLowerCase(), found = [];
  panel.replaceChildren();
  for (const file of byRank) {
    const symbols = words ? (file.Symbols ?? []).filter(name => name.toLowerCase().includes(words)) : [];
    if (symbols.length || file.Path.toLowerCase().includes(words)) {
      found.push(file);
      link(file);
      if (symbols.length) add(panel, "small", symbols.slice(0, 5).join(", ") + (symbols.length > 5 ? ` and ${symbols.length - 5} more` : ""));
    }
  }
  const drawn = words ? [] : arrows.slice(0, page.MaxArrows);
  count.textContent = (words ? `${found.length} of ${files.length} files match.` : `${files.length} files, and ${drawn.length} of their ${arrows.length} links.`) +
    (page.Elided ? ` ${page.Elided} files of lower rank are not on this page.` : "");
  draw(found, drawn);
}

function move() { svg.setAttribute("viewBox", `${view.x} ${view.y} ${view.width} ${view.height}`); }
svg.onpointermove = event => {
  if (!event.buttons) return;
  const scale = svg.getScreenCTM().a;
  view.x -= event.movementX / scale;
  view.y -= event.movementY / scale;
  move();
};
svg.onwheel = event => {
  event.preventDefault();
  const factor = Math.exp(event.deltaY / 500), at = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
  Object.assign(view, { x: at.x + (view.x - at.x) * factor, y: at.y + (view.y - at.y) * factor, width: view.width * factor, height: view.height * factor });
  move();
};
search.oninput = list;
move();
list();
