// The explorer: its state, and what each control does to it.

const FIRST_CUT = 22;
const NOTHING = -1;
const pane = get("tree");

let tree, drawing;
let wantedCut; // outlives a run that has fewer classes
let folded; // for each node
let picked; // the node that was last clicked or found
let chosen; // the node that is shown: `picked`, or the group that a cut has put it in
let sought; // the index of the word that was found
let beforeSearch; // the folds and the choice, which each keystroke of a search starts from again

const cutSize = () => Math.min(wantedCut, tree.k);
const soughtClass = () => tree.labels[sought] ?? NOTHING;

// The view as the address holds it. `node` is there only if the word does not imply it.
function currentView() {
  const node = chosen === soughtClass() || chosen === NOTHING ? "" : chosen;
  return { run: get("run").selectedOptions[0].dataset.label, word: get("search").value, cut: wantedCut, node };
}

// Sets every control, and the tree. Whatever is missing or makes no sense takes its default.
function showView({ run, word = run ? "" : get("search").defaultValue, cut, node }) {
  const options = [...get("run").options];
  const option = options.find((option) => option.dataset.label === run) ?? options[0];
  const read = (id) => JSON.parse(get(id).textContent);
  option.selected = true;
  tree = new ClassTree(read(`words-${option.dataset.words}`), read(`tree-${option.value}`));
  picked = tree.walk(tree.root).find((node) => node < tree.k);
  wantedCut = parseInt(cut) >= 1 ? parseInt(cut) : FIRST_CUT;
  sought = undefined;
  recut();
  get("search").value = word;
  search();
  if (parseInt(node) >= 0 && parseInt(node) <= tree.root) pick(parseInt(node), "center");
  // A cut chooses the group around the word, and a finer one must find the word again.
  if (tree.path(soughtClass()).includes(picked)) picked = soughtClass();
}

function recut() {
  const tops = tree.cut(cutSize());
  Object.assign(get("cut"), { max: tree.k, value: cutSize() });
  get("cut-size").value = number(cutSize());
  folded = Uint8Array.from(tops, (top, node) => top >= 0 && node >= tree.k);
  beforeSearch = undefined;
  choose(tops[picked] >= 0 ? tops[picked] : picked);
}

function search() {
  const text = get("search").value.trim();
  const completions = text ? tree.complete(text, 8) : [];
  refill(get("suggestions"), {}, completions.map((value) => make("option", { value })));
  sought = tree.find(get("search").value);
  const missed = text && sought === undefined;
  get("status").textContent = missed ? `No word “${text}”.` : "";

  beforeSearch ??= { folded, chosen };
  folded = beforeSearch.folded.slice();
  picked = text ? soughtClass() : beforeSearch.chosen;
  choose(picked, "center");
  if (missed) describeMiss(completions);
}

function pick(node, where) {
  beforeSearch = undefined;
  picked = node;
  choose(node, where);
}

function toggle(node) {
  folded[node] = node >= tree.k && !folded[node];
  pick(node);
}

// Unfolds the way to a node, and shows it.
function choose(node, where = "nearest") {
  chosen = node;
  for (const ancestor of tree.path(node).slice(1)) folded[ancestor] = 0;
  drawing = new Drawing(tree, folded, cutSize());
  get("branches").setAttribute("height", drawing.height);
  get("rows").style.height = `${drawing.height}px`;
  if (node === NOTHING) {
    describeMiss([]);
  } else {
    const y = drawing.y[node];
    if (where === "center") pane.scrollTop = y - pane.clientHeight / 2;
    else pane.scrollTop = clamp(pane.scrollTop, y + ROW - pane.clientHeight, y - ROW);
    describeNode(tree, node, sought);
  }
  draw();
}

const holdsSought = (node) => tree.path(soughtClass()).includes(node);

// A row's commonest words, after the one that was found if it is there.
function rowWords(node) {
  return [...new Set([...(holdsSought(node) ? [tree.words[sought]] : []), ...tree.commonWords(node)])];
}

// Only what is scrolled into view is drawn, so the size of the tree does not matter.
function draw() {
  const width = clamp(0.42 * pane.clientWidth, 110, 380);
  const [top, bottom] = [pane.scrollTop - 20 * ROW, pane.scrollTop + pane.clientHeight + 20 * ROW];
  const row = (node) => {
    const words = rowWords(node);
    const mark = holdsSought(node) ? [make("mark", {}, words.shift()), " "] : [];
    const attributes = { role: "treeitem", id: `node-${node}`, "data-node": node, "aria-selected": node === chosen };
    if (node >= tree.k) attributes["aria-expanded"] = false;
    attributes.style = `top: ${drawing.y[node] - ROW / 2}px; left: ${width + 8}px`;
    const label = make("span", { class: "words" }, mark, wordList(words));
    return make("div", attributes, label, aside(number(tree.sizes[node])));
  };
  refill(get("axis"), {}, drawing.axis(width));
  refill(get("branches"), { width: width + 6 }, drawing.branches(width, chosen, top, bottom));
  refill(get("rows"), {}, drawing.rows.filter((node) => drawing.y[node] >= top && drawing.y[node] <= bottom).map(row));
  pane.setAttribute("aria-activedescendant", get(`node-${chosen}`)?.id ?? "");
}

function press(event) {
  const { rows, y } = drawing;
  const here = chosen === NOTHING ? -1 : y[chosen] / ROW - 0.5;
  const goTo = (row) => pick(rows[clamp(row, 0, rows.length - 1)]);
  const closable = drawing.isOpen(chosen) ? chosen : tree.parents[chosen];
  const action = {
    ArrowDown: () => goTo(Math.floor(here) + 1),
    ArrowUp: () => goTo(Math.ceil(here) - 1),
    PageDown: () => goTo(Math.floor(here) + 15),
    PageUp: () => goTo(Math.ceil(here) - 15),
    Home: () => goTo(0),
    End: () => goTo(Infinity),
    ArrowRight: () => chosen >= tree.k && pick(tree.children[chosen][0]),
    ArrowLeft: () => closable >= 0 && toggle(closable),
    Enter: () => toggle(chosen),
    " ": () => toggle(chosen),
  }[event.key];
  if (!action || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  action();
}

function click(event) {
  const target = event.target.closest("[data-fold], [data-node], [data-word]");
  if (!target) return;
  const { fold, node, word } = target.dataset;
  if (fold) toggle(+fold);
  else if (node) pick(+node, pane.contains(target) ? "nearest" : "center");
  else showView({ ...currentView(), word, node: "" });
  pane.focus({ preventScroll: true });
  writeAddress(currentView());
}

// A click anywhere in a table's row follows its link, which names a run and perhaps a word. The rest of the view stays.
function followLink(event) {
  const link = event.target.closest("tr")?.querySelector("a.explore");
  const selecting = !event.target.closest("a") && !getSelection().isCollapsed;
  if (!link || selecting || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  showView({ ...currentView(), node: "", ...parseAddress(link.hash) });
  writeAddress(currentView(), true);
  get("explorer").scrollIntoView();
  pane.focus({ preventScroll: true });
}

const showAddress = () => showView(parseAddress(location.hash));
const remember = () => writeAddress(currentView());
const on = (id, type, listener) => get(id).addEventListener(type, listener);

on("run", "change", () => showView({ ...currentView(), node: "" }));
on("search", "input", search);
on("cut", "input", () => {
  wantedCut = get("cut").valueAsNumber;
  recut();
});
on("download", "click", () => {
  saveFile(`classes-${cutSize()}.tsv`, "text/tab-separated-values", tree.cutAsTsv(cutSize()));
});
on("save", "click", () => saveFile(`tree-${cutSize()}.svg`, "image/svg+xml", drawing.asSvg(chosen, rowWords)));
on("tree", "keydown", press);
on("tree", "scroll", draw);
on("explorer", "click", click);
// Not at each step of a drag or a held key, since browsers limit how often an address may change.
on("run", "change", remember);
on("search", "input", remember);
on("cut", "change", remember);
on("tree", "keyup", remember);
addEventListener("click", followLink);
addEventListener("resize", draw);
addEventListener("popstate", showAddress);

showAddress();
if (location.hash) get("explorer").scrollIntoView();
