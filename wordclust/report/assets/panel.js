// The panel beside the tree: what the chosen node holds, which classes stand next to it, and the forms that edit it.

const FIRST_WORDS = 300;
const MORE_WORDS = 1000;

let contextsOpen = true;

function showInPanel(...content) {
  refill(get("details"), {}, content);
  get("details").scrollTop = 0;
}

// The word that was `sought` comes first, however rare it is. `shown` words are listed.
function describeNode(edits, node, sought, shown = FIRST_WORDS) {
  const { tree } = edits;
  const members = tree.members(node);
  contextsOpen = get("details").querySelector("details")?.open ?? contextsOpen;
  const facts = [count(members.length, "word", "words")];
  if (tree.counts) facts.push(count(members.reduce((sum, i) => sum + tree.counts[i], 0), "token", "tokens"));
  if (node >= tree.k) facts.push(`height ${+tree.heights[node].toPrecision(3)}`);
  if (node !== tree.root) facts.push(`path ${tree.bits(node)}`);
  const title = node < tree.k ? `Class ${tree.names[node]}` : count(tree.widths[node], "class", "classes");
  showInPanel(
    make("header", {}, make("h3", {}, title), copyButton(members.map((i) => tree.words[i]))),
    make("p", { class: "note" }, facts.join(" · ")),
    nameForm(tree, node),
    members.includes(sought)
      ? make("ul", { class: "members sought" }, memberItem(edits, sought, "mark"), moveForm(tree, sought))
      : [],
    tree.before ? contexts(tree, node) : [],
    make("h4", {}, "Words"),
    make("p", { class: "note" }, `Click a word to move it.${edits.pins.size ? " Pinned words are bold." : ""}`),
    memberPage(edits, members, 0, shown),
  );
}

function describeMiss(completions) {
  const item = (word) => make("li", {}, make("button", { type: "button", "data-word": word }, wordList([word])));
  if (completions.length) showInPanel(make("h4", {}, "Words that start so"), make("ul", {}, completions.map(item)));
  else showInPanel(make("p", { class: "note" }, "Try another word, or choose a class in the tree."));
}

// A form of one field and one button. `subject` says, in data attributes, what it edits.
function editForm(subject, field, action) {
  const plain = { class: "framed", required: "", autocomplete: "off", autocapitalize: "off", spellcheck: false, dir: "auto" };
  const input = make("input", { ...plain, ...field, "aria-label": field.placeholder });
  return make("form", subject, input, make("button", { class: "framed" }, action));
}

function nameForm(tree, node) {
  const value = tree.namesUnder[node].length === 1 ? tree.title(node) : "";
  const placeholder = node < tree.k ? "Name this class" : "Name these classes as one";
  return editForm({ id: "name", "data-names": node }, { placeholder, value }, value ? "Rename" : "Name");
}

function moveForm(tree, i) {
  const field = { placeholder: `Class for ${quoted(tree.words[i])}`, list: "targets" };
  return make("li", { class: "move" }, editForm({ "data-moves": i }, field, "Move"));
}

// What a word may be moved to: named classes first, then new ones that only pins have, then the rest in the tree's order.
function listTargets({ tree, pins }) {
  const classes = tree.leaves(tree.root).map((leaf) => [tree.names[leaf], inOrder(tree.commonWords(leaf).slice(0, 6))]);
  const named = classes.filter(([name]) => isChosen(name));
  const all = [...named, ...[...new Set(pins.values())].map((name) => [name, "a new class"]), ...classes];
  const labels = new Map([...all, ...classes]);
  refill(get("targets"), {}, [...labels].map(([value, label]) => make("option", { value, label })));
}

// A word that is pinned to a new class stays where it is in the tree, with that class's name beside it.
function memberItem({ tree, pins }, i, tag) {
  const pin = pins.get(tree.words[i]);
  const leaving = pin !== undefined && pin !== tree.names[tree.labels[i]];
  const word = make(tag, { dir: "auto", class: pin === undefined ? "" : "pinned" }, tree.words[i]);
  // Tab passes over the words, which may be thousands. The search box reaches each one's form too.
  const button = make("button", { type: "button", tabindex: -1, "data-member": i }, word, leaving ? [" → ", nameTag(pin)] : []);
  return make("li", {}, button, tree.counts ? aside(number(tree.counts[i])) : []);
}

// Each page is a list of its own, so showing one more takes the same time however many there are.
function memberPage(edits, members, start, stop) {
  const list = make("ul", { class: "members" }, members.slice(start, stop).map((i) => memberItem(edits, i, "bdi")));
  if (stop >= members.length) return [list];
  const more = make("button", { type: "button", class: "framed" }, `Show more (${number(members.length - stop)} left)`);
  more.addEventListener("click", () => {
    const page = memberPage(edits, members, stop, stop + MORE_WORDS);
    more.replaceWith(...page);
    page[0].querySelector("button").focus();
  });
  return [list, more];
}

// Opens the form under a word of the list, or closes it.
function toggleMoveForm(tree, button) {
  const item = button.closest("li");
  if (!item.matches(".sought *")) {
    const wasOpen = item.nextSibling?.matches(".move");
    get("details").querySelector(".members:not(.sought) .move")?.remove();
    if (wasOpen) return;
    item.after(moveForm(tree, +button.dataset.member));
  }
  item.nextSibling.querySelector("input").focus();
}

// A reader who closes this, to have the words in view, finds it closed for the next class too.
function contexts(tree, node) {
  return make(
    "details",
    contextsOpen ? { open: "" } : {},
    make("summary", {}, "Neighbours"),
    neighbours(tree, tree.before[node], "Most often preceded by", "start of sentence"),
    neighbours(tree, tree.after[node], "Most often followed by", "end of sentence"),
  );
}

function neighbours(tree, shares, title, boundary) {
  const item = ([node, percent]) => {
    const name =
      node < 0
        ? make("i", {}, boundary)
        : make("button", { type: "button", "data-node": node }, titleTag(tree, node), wordList(tree.commonWords(node).slice(0, 4)));
    return make("li", { style: `background-size: ${percent}% 100%` }, name, aside(`${percent.toFixed(1)}%`));
  };
  return [make("h4", {}, title), make("ul", { class: "neighbours" }, shares.map(item))];
}

const nameTag = (name) => make("bdi", { class: "tag" }, name);
const titleTag = (tree, node) => (tree.title(node) ? [nameTag(tree.title(node)), " "] : []);

function copyButton(words) {
  const button = make("button", { type: "button", id: "copy", class: "framed", "aria-live": "polite" }, "Copy words");
  button.addEventListener("click", async () => {
    const text = words.join("\n");
    try {
      await navigator.clipboard.writeText(text);
      button.textContent = "Copied";
    } catch {
      // Browsers keep the clipboard from pages that are served over plain http.
      saveFile("words.txt", "text/plain", text);
      button.textContent = "Saved as a file";
    }
  });
  return button;
}

// The edits, newest first, each with a button that takes it back.
function listEdits({ descriptions, pins, atRisk, earlierPins }) {
  const item = (text, i) =>
    make("li", {}, make("span", {}, text), make("button", { type: "button", class: "framed", "data-undo": i }, "Undo"));
  refill(get("edit-list"), {}, descriptions.map(item).reverse());
  const kept = atRisk ? "This browser cannot keep your edits: download them before you leave." : "This browser keeps your edits.";
  const note = pins.size
    ? [`${count(pins.size, "word is", "words are")} pinned. Give the file to `, make("code", {}, "wordclust cluster --pin"), `. ${kept}`]
    : "Name a class or move a word, and your edits are listed here. To add to an earlier pin file, open it first.";
  refill(get("edit-note"), {}, note);
  get("download-pins").disabled = !pins.size;
  get("earlier-pins").hidden = !earlierPins.length;
  get("earlier-pins").textContent = `Take up ${count(earlierPins.length, "pin", "pins")} from this page's last classes`;
}
