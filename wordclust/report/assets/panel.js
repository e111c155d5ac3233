// The panel beside the tree: what the chosen node holds, which classes stand next to it, and the forms that edit it.

const FIRST_WORDS = 300;
const MORE_WORDS = 1000;
const NEIGHBOURS = 6; // classes shown on each side of a node

let neighboursOpen = true; // A reader who closes them, to have the words in view, finds them closed for the next class too.

function showInPanel(...content) {
  refill(get("details"), {}, content);
  get("details").scrollTop = 0;
}

// The word that was `sought` comes first, however rare it is. `shown` words are listed.
function describeNode(edits, node, sought, shown = FIRST_WORDS) {
  const { tree } = edits;
  const members = tree.members(node);
  const facts = [count(members.length, "word", "words")];
  if (tree.counts) facts.push(count(members.reduce((sum, i) => sum + tree.counts[i], 0), "token", "tokens"));
  if (node >= tree.k) facts.push(`height ${+tree.heights[node].toPrecision(3)}`);
  if (percent(tree.support?.[node])) facts.push(`support ${percent(tree.support[node])}%`);
  if (node !== tree.root) facts.push(`path ${tree.bits(node)}`);
  const title = node < tree.k ? `Class ${tree.names[node]}` : count(tree.widths[node], "class", "classes");
  const hints = ["Click a word to move it."];
  if (tree.pins.size) hints.push("Pinned words are bold.");
  if (tree.wordSupport) hints.push("The percentage is how often a word stays with its class in halves of the text.");
  showInPanel(
    make("header", {}, make("h3", {}, title), copyButton(members.map((i) => tree.words[i]))),
    make("p", { class: "note" }, facts.join(" · ")),
    nameForm(tree, node),
    members.includes(sought)
      ? make("ul", { class: "members sought" }, memberItem(tree, sought, "mark"), moveForm(tree, sought))
      : [],
    edits.original.class_bigrams ? neighbours(edits, node) : [],
    make("h4", {}, "Words"),
    make("p", { class: "note" }, hints.join(" ")),
    memberPage(tree, members, 0, shown),
  );
}

function describeMiss(completions) {
  const item = (word) => make("li", {}, make("button", { type: "button", "data-word": word }, wordList([word])));
  if (completions.length) showInPanel(make("h4", {}, "Words that start so"), make("ul", {}, completions.map(item)));
  else showInPanel(make("p", { class: "note" }, "Try another word, or choose a class in the tree."));
}

// A form of one field and one button. `subject` says, in data attributes, what it edits.
function editForm(subject, field, action, ...more) {
  const plain = { class: "framed", required: "", autocomplete: "off", autocapitalize: "off", spellcheck: false, dir: "auto" };
  const input = make("input", { ...plain, ...field, "aria-label": field.placeholder });
  return make("form", subject, input, make("button", { class: "framed" }, action), more);
}

function nameForm(tree, node) {
  const subject = { id: "name", "data-names": node };
  if (node >= tree.k) return editForm(subject, { placeholder: "Name these classes as one" }, "Merge");
  const value = tree.title(node);
  return editForm(subject, { placeholder: "Name this class", value }, value ? "Rename" : "Name");
}

function moveForm(tree, i) {
  const field = { placeholder: `Class for ${quoted(tree.words[i])}`, list: "targets" };
  const unpin = make("button", { type: "button", class: "framed", "data-unpin": i }, "Unpin");
  return make("li", { class: "move" }, editForm({ "data-moves": i }, field, "Move", tree.pins.has(tree.words[i]) ? unpin : []));
}

// What a word may be moved to: named classes first, then the rest in the tree's order.
function listTargets(tree) {
  const leaves = tree.leaves(tree.root).sort((a, b) => isChosen(tree.names[b]) - isChosen(tree.names[a]));
  const option = (leaf) => make("option", { value: tree.names[leaf], label: inOrder(tree.commonWords(leaf).slice(0, 6)) });
  refill(get("targets"), {}, leaves.map(option));
}

function memberItem(tree, i, tag) {
  const word = make(tag, { dir: "auto", class: tree.pins.has(tree.words[i]) ? "pinned" : "" }, tree.words[i]);
  // Tab passes over the words, which may be thousands. The search box reaches each one's form too.
  const button = make("button", { type: "button", tabindex: -1, "data-member": i }, word);
  const stays = percent(tree.wordSupport?.[i]);
  const support = tree.wordSupport ? make("span", { class: "size support" }, stays && `${stays}%`) : [];
  return make("li", {}, button, tree.counts ? aside(number(tree.counts[i])) : [], support);
}

// Each page is a list of its own, so showing one more takes the same time however many there are.
function memberPage(tree, members, start, stop) {
  const list = make("ul", { class: "members" }, members.slice(start, stop).map((i) => memberItem(tree, i, "bdi")));
  if (stop >= members.length) return [list];
  const more = make("button", { type: "button", class: "framed" }, `Show more (${number(members.length - stop)} left)`);
  more.addEventListener("click", () => {
    const page = memberPage(tree, members, stop, stop + MORE_WORDS);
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

function neighbours(edits, node) {
  const [before, after] = edits.neighbours(node);
  if (!before.length) return [];
  const details = make(
    "details",
    neighboursOpen ? { open: "" } : {},
    make("summary", {}, edits.regrouped ? "Neighbours, before the moves" : "Neighbours"),
    neighbourList(edits.tree, before, "Most often preceded by", "start of sentence"),
    neighbourList(edits.tree, after, "Most often followed by", "end of sentence"),
  );
  details.addEventListener("toggle", () => (neighboursOpen = details.open));
  return details;
}

function neighbourList(tree, shares, title, boundary) {
  const item = ([node, share]) => {
    const name =
      node < 0
        ? make("i", {}, boundary)
        : make("button", { type: "button", "data-node": node }, titleTag(tree, node), wordList(tree.commonWords(node).slice(0, 4)));
    return make("li", { style: `background-size: ${share}% 100%` }, name, aside(`${share.toFixed(1)}%`));
  };
  return [make("h4", {}, title), make("ul", { class: "neighbours" }, shares.slice(0, NEIGHBOURS).map(item))];
}

const titleTag = (tree, node) => (tree.title(node) ? [make("bdi", { class: "tag" }, tree.title(node)), " "] : []);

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

// The edits, newest first. Each has a button that takes it back, and that then makes it again.
function listEdits({ list, isEdited, atRisk }) {
  const item = ({ said, undone }, step) => {
    const button = make("button", { type: "button", class: "framed", "data-undo": step }, undone ? "Redo" : "Undo");
    return make("li", {}, make(undone ? "s" : "span", {}, said), button);
  };
  refill(get("edit-list"), {}, list.map(item).reverse());
  const kept = atRisk ? "This browser cannot keep your edits: save them before you leave." : "This browser keeps your edits.";
  const saving = ["Save classes writes one file with them all. Every command reads it, and ", make("code", {}, "wordclust cluster --init")];
  refill(get("edit-note"), {}, isEdited ? [saving, ` goes on from it. ${kept}`] : "Name a class or move a word, and your edits are listed here.");
  get("save-classes").classList.toggle("wanted", isEdited);
}
