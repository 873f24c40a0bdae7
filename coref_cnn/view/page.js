"use strict";
const documents = JSON.parse(document.getElementById("data").textContent);
const articles = document.querySelectorAll("article");
const byId = (id) => document.getElementById(id);
const PAGE = 200; // rows added to the panel at a time
const HUES = 12;
let current, marked = [], lit = [], selected = null;

function element(tag, text, className) {
  const node = document.createElement(tag);
  node.textContent = text;
  if (className) node.className = className;
  return node;
}

function pushTo(map, key, value) {
  if (!map.has(key)) map.set(key, []);
  map.get(key).push(value);
}

function shorten(text) {
  const plain = text.replace(/\s+/g, " ");
  return plain.length > 80 ? plain.slice(0, 79) + "…" : plain;
}

const textOf = (mention) => shorten(current.nodes.get(mention).map((node) => node.textContent).join(""));
const scores = (probability, support) => `probability ${probability.toFixed(2)}, support ${support.toFixed(2)}`;

function openDocument(index) {
  articles.forEach((article, position) => (article.hidden = position !== index));
  current = { ...documents[index], nodes: new Map(), entities: new Map(), linksOf: new Map() };
  for (const node of articles[index].querySelectorAll(".m")) pushTo(current.nodes, Number(node.dataset.m), node);
  current.mentions.forEach(([, , entity], mention) => entity >= 0 && pushTo(current.entities, entity, mention));
  for (const link of current.links) pushTo(current.linksOf, link[0], link);
  const mentions = [...current.entities.values()].reduce((sum, chain) => sum + chain.length, 0);
  byId("summary").textContent = `${current.entities.size} entities, ${mentions} mentions`;
  byId("show-errors").hidden = !current.errors;
  selected = null;
  light([]);
  current.errors ? showErrors() : showEntities();
}

function light(mentions, scrollTo) {
  for (const node of lit) node.classList.remove("lit");
  lit = mentions.flatMap((mention) => current.nodes.get(mention));
  for (const node of lit) node.classList.add("lit");
  if (scrollTo !== undefined) current.nodes.get(scrollTo)[0].scrollIntoView({ block: "center" });
}

function row(title, notes, action) {
  const button = element("button", title, "row");
  button.append(...notes.map((note) => element("small", note)));
  button.onclick = action;
  return button;
}

// A long list is drawn a page at a time, starting with the page that holds `focus`.
function fill(tab, items, draw, empty, focus = 0) {
  for (const name of ["entities", "chain", "errors"]) byId(`show-${name}`).setAttribute("aria-pressed", name === tab);
  byId("filters").hidden = tab !== "errors";
  const panel = byId("panel");
  const page = (start, direction) => {
    const rows = items.slice(start, start + PAGE).map(draw);
    const more = (label, next, way) => row(label, [], (event) => event.currentTarget.replaceWith(...page(next, way)));
    if (direction <= 0 && start > 0) rows.unshift(more(`Show earlier (${start})`, start - PAGE, -1));
    if (direction >= 0 && start + PAGE < items.length) rows.push(more(`Show more (${items.length - start - PAGE})`, start + PAGE, 1));
    return rows;
  };
  panel.replaceChildren(...(items.length ? page(focus - (focus % PAGE), 0) : [element("p", empty)]));
  panel.scrollTop = 0;
  panel.querySelector(".current")?.scrollIntoView({ block: "nearest" });
}

function showEntities() {
  const entities = [...current.entities].sort((a, b) => b[1].length - a[1].length);
  fill("entities", entities, ([entity, chain]) => {
    const button = row(textOf(chain[0]), [`${chain.length} mention${chain.length > 1 ? "s" : ""}`], () => select(chain[0], true));
    button.prepend(element("span", entity + 1, `badge h${entity % HUES}`));
    return button;
  }, "No entities.");
}

const chainOf = (mention) => current.entities.get(current.mentions[mention][2]) ?? [mention];

function select(mention, scroll) {
  selected = mention;
  light(chainOf(mention), scroll ? mention : undefined);
  showChain();
}

function showChain() {
  const chain = selected === null ? [] : chainOf(selected);
  fill("chain", chain, (mention) => {
    const notes = (current.linksOf.get(mention) ?? []).flatMap(([, antecedent, probability, support, others]) => [
      `→ ${textOf(antecedent)}: ${scores(probability, support)}`,
      ...others.map(([text, ...values]) => `runner-up ${shorten(text)}: ${scores(...values)}`),
    ]);
    if (mention === chain[0]) notes.push(current.mentions[mention][2] < 0 ? "in the key only" : "first mention");
    const button = row(textOf(mention), notes, () => select(mention, true));
    button.classList.toggle("current", mention === selected);
    return button;
  }, "Click a mention to see its chain.", Math.max(chain.indexOf(selected), 0));
}

function showErrors() {
  const [side, type] = [byId("side").value, byId("type").value];
  const errors = current.errors.filter((error) => (!side || error[0] === side) && (!type || error[1] === type));
  for (const node of marked) node.classList.remove("recall", "precision");
  marked = errors.flatMap(([kind, , anaphor]) => {
    for (const node of current.nodes.get(anaphor)) node.classList.add(kind);
    return current.nodes.get(anaphor);
  });
  fill("errors", errors, ([kind, anaphorType, anaphor, antecedent]) => {
    const note = `${kind === "recall" ? "missed" : "wrong"} link, ${anaphorType}`;
    return row(`${textOf(anaphor)} → ${textOf(antecedent)}`, [note], () => light([anaphor, antecedent], anaphor));
  }, "No errors of this kind.");
}

document.querySelector("main").onclick = (event) => {
  const node = event.target.closest(".m");
  node ? select(Number(node.dataset.m), false) : light([]);
};
byId("show-entities").onclick = showEntities;
byId("show-chain").onclick = showChain;
byId("show-errors").onclick = byId("side").onchange = byId("type").onchange = showErrors;
for (const { key } of documents) byId("document").append(element("option", key));
byId("document").onchange = (event) => openDocument(event.target.selectedIndex);
if (documents.length) openDocument(0);
