// The explorer: its state, and what each control does to it.

const FIRST_CUT = 22;
const NOTHING = -1;
const pane = get("tree");
const inNotebook = location.protocol === "about:"; // where a frame has no address
const [editsByRun, vocabularies] = [new Map(), new Map()];

let edits, tree, drawing; // the run's Edits, the ClassTree that they give, and its Drawing
let wantedCut; // the size of cut that was asked for, which outlives a run that has fewer classes
let folded; // whether each node is shown as one row
let chosen; // the node that the panel shows
let followed; // a class in the node that was last clicked or found. After a cut, its group is chosen.
let sought; // the index of the word that was found
let beforeSearch; // the folds and the choice, which each keystroke of a search starts from again

const cutSize = () => Math.min(wantedCut, tree.k);
const soughtClass = () => tree.labels[sought] ?? NOTHING;
const holdsSought = (node) => tree.path(soughtClass()).includes(node);
const runData = () => get("run").selectedOptions[0].dataset;

// The view and the address, which holds it as #run=…&word=…&cut=…&node=…&flip=…

// `node` is there only if the word does not imply it. `flip` lists the nodes whose folds differ from the cut's.
function currentView() {
  const usual = foldsOfCut(chosen);
  const flip = drawing.nodes.filter((node) => folded[node] !== usual[node]).join(" ");
  const node = chosen === NOTHING ? "none" : chosen === soughtClass() ? "" : chosen;
  return { run: runData().label, word: get("search").value, cut: wantedCut, node, flip };
}

// Sets every control, and the tree. Whatever is missing or makes no sense takes its default.
function showView({ run, word = run ? "" : get("search").defaultValue, cut, node, flip = "" }) {
  loadRun(run);
  wantedCut = parseInt(cut) >= 1 ? parseInt(cut) : FIRST_CUT;
  showRun();
  [followed] = tree.leaves(tree.root);
  sought = undefined;
  recut();
  get("search").value = word;
  search();
  const given = node === "none" ? NOTHING : tree.has(parseInt(node)) ? parseInt(node) : chosen;
  if (given === chosen && !flip) return;
  folded = foldsOfCut(given);
  for (const node of flip.split(" ").map(Number)) if (node >= tree.k && tree.has(node)) folded[node] ^= 1;
  pick(given, "center");
}

function loadRun(label) {
  const options = [...get("run").options];
  const option = options.find((option) => option.dataset.label === label) ?? options[0];
  option.selected = true;
  if (!editsByRun.has(option)) {
    const read = (id) => JSON.parse(get(id).textContent);
    const { words, id } = option.dataset;
    if (!vocabularies.has(words)) vocabularies.set(words, new Vocabulary(read(`words-${words}`)));
    editsByRun.set(option, new Edits(vocabularies.get(words), read(`tree-${option.value}`), id));
  }
  edits = editsByRun.get(option);
  tree = edits.tree;
}

// Everything outside the tree and the panel that depends on the run, its edits or the cut.
function showRun() {
  showCut();
  listEdits(edits);
  listTargets(tree);
  refill(get("tree-note"), {}, tree.note);
  if (get("summary")) refill(get("summary"), {}, `${count(tree.words.length, "word", "words")} in ${count(tree.k, "class", "classes")}`);
}

function showCut() {
  for (const id of ["cut", "cut-size"]) Object.assign(get(id), { max: tree.k, value: cutSize() });
  refill(get("legend"), {}, legend().join(" "));
}

// What the colours and the figures of a drawing mean.
function legend() {
  const colours = `Colours mark the ${count(cutSize(), "class", "classes")} of the cut, which is the dashed line.`;
  return [`${colours} A wedge stands for several classes.`, runData().support].filter(Boolean);
}

// Goes to another run or word, as a step that Back undoes. The cut stays, and so does the word if that run has it.
function goTo({ run, word }) {
  showView({ run, word: word ?? get("search").value, cut: wantedCut });
  if (get("search").value && sought === undefined) {
    const lacked = get("search").value;
    showView({ run, cut: wantedCut });
    say(`This run's text lacks ${quoted(lacked)}.`);
  }
  writeAddress(true);
}

const parseAddress = (hash) => Object.fromEntries(new URLSearchParams(hash.slice(1)));

function writeAddress(newStep = false) {
  const hash = `#${new URLSearchParams(Object.entries(currentView()).filter(([, value]) => value !== ""))}`;
  if (inNotebook || hash === location.hash) return;
  if (newStep) history.pushState(null, "", hash);
  else history.replaceState(null, "", hash);
}

// Cutting, searching and choosing

// Every group of the cut is folded, but for the way to one node.
function foldsOfCut(shown) {
  const folds = Uint8Array.from(tree.cut(cutSize()), (top, node) => top >= 0 && node >= tree.k);
  for (const ancestor of tree.path(shown).slice(1)) folds[ancestor] = 0;
  return folds;
}

function recut() {
  showCut();
  folded = foldsOfCut(NOTHING);
  beforeSearch = undefined;
  choose(tree.cut(cutSize())[followed] ?? NOTHING, "center");
}

function search() {
  const text = get("search").value.trim();
  const completions = text ? tree.vocabulary.complete(text, 8) : [];
  refill(get("suggestions"), {}, completions.map((value) => make("option", { value })));
  sought = tree.vocabulary.find(get("search").value);
  const missed = text && sought === undefined;
  say(missed ? `No word ${quoted(text)}.` : "", missed);

  beforeSearch ??= { folded, chosen, followed };
  folded = beforeSearch.folded.slice();
  followed = text ? soughtClass() : beforeSearch.followed;
  choose(text ? followed : beforeSearch.chosen, "center");
  if (missed) describeMiss(completions);
}

function pick(node, where, shown) {
  beforeSearch = undefined;
  followed = node === NOTHING ? NOTHING : holdsSought(node) ? soughtClass() : tree.mainClass(node);
  choose(node, where, shown);
}

function toggle(node) {
  folded[node] = node >= tree.k && !folded[node];
  pick(node);
}

// Unfolds the way to a node, and shows it. The panel lists `shown` of its words.
function choose(node, where = "nearest", shown) {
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
    describeNode(edits, node, sought, shown);
  }
  draw();
}

function say(text, alarming = false) {
  refill(get("status"), { class: alarming ? "failed" : "" }, text);
}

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
    attributes.style = `top: ${drawing.y[node] - ROW / 2}px; left: ${width + DOT + 4}px; line-height: ${ROW}px`;
    const label = make("span", { class: "words" }, titleTag(tree, node), mark, wordList(words));
    const support = tree.support ? make("span", { class: "size support" }, percent(tree.support[node])) : [];
    return make("div", attributes, label, aside(number(tree.sizes[node])), support);
  };
  refill(get("axis"), {}, drawing.axis(width, pane.clientWidth));
  refill(get("branches"), { width: width + DOT + 2 }, drawing.branches(width, chosen, top, bottom));
  refill(get("rows"), {}, drawing.rows.filter((node) => drawing.y[node] >= top && drawing.y[node] <= bottom).map(row));
  pane.setAttribute("aria-activedescendant", get(`node-${chosen}`)?.id ?? "");
}

// Keys and clicks

function press(event) {
  const { rows, y } = drawing;
  const here = chosen === NOTHING ? -1 : y[chosen] / ROW - 0.5;
  const pickRow = (row) => pick(rows[clamp(row, 0, rows.length - 1)]);
  const closable = drawing.isOpen(chosen) ? chosen : tree.parents[chosen];
  const action = {
    ArrowDown: () => pickRow(Math.floor(here) + 1),
    ArrowUp: () => pickRow(Math.ceil(here) - 1),
    PageDown: () => pickRow(Math.floor(here) + 15),
    PageUp: () => pickRow(Math.ceil(here) - 15),
    Home: () => pickRow(0),
    End: () => pickRow(Infinity),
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
  const target = event.target.closest("[data-fold], [data-node], [data-word], [data-member], [data-undo], [data-unpin]");
  if (!target) return;
  const { fold, node, word, member, undo } = target.dataset;
  if (member) return toggleMoveForm(tree, target);
  if (target.dataset.unpin) return unpin(+target.dataset.unpin);
  if (undo && event.detail > 1) return; // The second click of a double click would take back the first.
  if (undo) return undoOrRedo(+undo);
  if (fold) toggle(target.matches(".reach") ? nearestDot(event) : +fold);
  else if (node) pick(+node, pane.contains(target) ? "nearest" : "center");
  else showView({ run: runData().label, cut: wantedCut, word });
  pane.focus({ preventScroll: true });
  writeAddress();
}

// A dot reaches further than it shows, so that a finger can hit it. Where several reach, the nearest is meant.
function nearestDot({ clientX, clientY }) {
  const distance = (reach) => {
    const { x, y, width, height } = reach.getBoundingClientRect();
    return Math.hypot(x + width / 2 - clientX, y + height / 2 - clientY);
  };
  return +[...pane.querySelectorAll(".reach")].reduce((a, b) => (distance(a) <= distance(b) ? a : b)).dataset.fold;
}

// A click anywhere in a table's row follows its link, which names a run and perhaps a word.
function followLink(event) {
  const link = event.target.closest("td")?.querySelector("a.explore") ?? event.target.closest("tr")?.querySelector("a.explore");
  const selecting = !event.target.closest("a") && !getSelection().isCollapsed;
  if (!link || selecting || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  goTo(parseAddress(link.hash));
  get("explorer").scrollIntoView();
  pane.focus({ preventScroll: true });
}

function changeCut({ target, type }) {
  if (target.value && target.validity.valid) wantedCut = target.valueAsNumber;
  else if (type === "input") return; // the number may be half typed
  else if (target.value) wantedCut = clamp(Math.round(target.valueAsNumber), 1, tree.k);
  if (type === "input" || +target.value !== +get("cut").value) recut();
  // Not at each step of a drag, since browsers limit how often an address may change.
  if (type === "change" || target.type === "number") writeAddress();
}

const showAddress = () => showView(parseAddress(location.hash));
const on = (id, type, listener) => get(id).addEventListener(type, listener);
const cutName = () => `${runData().file}-cut${cutSize()}`;

on("run", "change", () => goTo({ run: runData().label }));
on("search", "input", () => {
  search();
  writeAddress();
});
for (const id of ["cut", "cut-size"]) for (const type of ["input", "change"]) on(id, type, changeCut);
on("download", "click", () => saveFile(`${cutName()}.paths`, "application/octet-stream", tree.asPathsFile(cutSize())));
on("save", "click", () => saveFile(`${cutName()}.svg`, "image/svg+xml", svgFile(drawing.picture(chosen, rowWords, legend()))));
on("tree", "keydown", press);
on("tree", "keyup", () => writeAddress());
on("tree", "scroll", draw);
on("explorer", "click", click);
on("details", "submit", submit);
on("details", "input", ({ target }) => target.setCustomValidity(""));
on("save-classes", "click", () => {
  const { file } = runData();
  const name = edits.isEdited ? `${file.replace(/-corrected(-\d+)?$/, "")}-corrected` : file;
  saveFile(`${name}.json`, "application/json", edits.asFile());
  edits.atRisk = false;
});
addEventListener("click", followLink);
addEventListener("resize", draw);
addEventListener("popstate", showAddress);
addEventListener("beforeprint", () => {
  const title = make("p", { class: "note" }, `${runData().label}, cut into ${count(cutSize(), "class", "classes")}`);
  refill(get("printed"), {}, title, drawing.pages(chosen, rowWords, legend()));
});
addEventListener("beforeunload", (event) => {
  if ([...editsByRun.values()].some(({ atRisk }) => atRisk)) event.preventDefault();
});
// Another tab has edited the same classes.
addEventListener("storage", ({ key }) => {
  for (const each of editsByRun.values()) if (each.key === key && each !== edits) each.restore();
  if (edits.key === key) keepingView(() => edits.restore());
});

showAddress();
if (location.hash) get("explorer").scrollIntoView();
