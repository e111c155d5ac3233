// The panel beside the tree: what the chosen node holds, and which classes stand next to it.

const FIRST_WORDS = 300;
const MORE_WORDS = 1000;

function showInPanel(...content) {
  refill(get("details"), {}, content);
  get("details").scrollTop = 0;
}

// The word that was `sought` comes first, however rare it is.
function describeNode(tree, node, sought) {
  const members = tree.members(node);
  const facts = [count(members.length, "word", "words")];
  if (tree.counts) facts.push(count(members.reduce((sum, i) => sum + tree.counts[i], 0), "token", "tokens"));
  if (node >= tree.k) facts.push(`height ${+tree.heights[node].toPrecision(3)}`);
  if (node !== tree.root) facts.push(`path ${tree.bits(node)}`);
  const title = node < tree.k ? `Class ${tree.names[node]}` : count(tree.widths[node], "class", "classes");
  showInPanel(
    make("header", {}, make("h3", {}, title), copyButton(members.map((i) => tree.words[i]))),
    make("p", { class: "note" }, facts.join(" · ")),
    members.includes(sought) ? make("ul", { class: "members sought" }, memberItem(tree, sought, "mark")) : [],
    neighbours(tree, tree.before?.[node], "Most often preceded by", "start of sentence"),
    neighbours(tree, tree.after?.[node], "Most often followed by", "end of sentence"),
    make("h4", {}, "Words"),
    memberPage(tree, members, 0, FIRST_WORDS),
  );
}

function describeMiss(completions) {
  const item = (word) => make("li", {}, make("button", { type: "button", "data-word": word }, wordList([word])));
  if (completions.length) showInPanel(make("h4", {}, "Words that start so"), make("ul", {}, completions.map(item)));
  else showInPanel(make("p", { class: "note" }, "Try another word, or choose a class in the tree."));
}

function memberItem(tree, i, tag) {
  return make("li", {}, make(tag, { dir: "auto" }, tree.words[i]), tree.counts ? aside(number(tree.counts[i])) : []);
}

// Each page is a list of its own, so showing one more takes the same time however many there are.
function memberPage(tree, members, start, stop) {
  const list = make("ul", { class: "members" }, members.slice(start, stop).map((i) => memberItem(tree, i, "bdi")));
  if (stop >= members.length) return [list];
  const more = make("button", { type: "button", class: "framed" }, `Show more (${number(members.length - stop)} left)`);
  more.addEventListener("click", () => {
    more.replaceWith(...memberPage(tree, members, stop, stop + MORE_WORDS));
    get("details").focus({ preventScroll: true });
  });
  return [list, more];
}

function neighbours(tree, shares, title, boundary) {
  if (!shares) return [];
  const item = ([node, percent]) => {
    const name =
      node < 0
        ? make("i", {}, boundary)
        : make("button", { type: "button", "data-node": node }, wordList(tree.commonWords(node).slice(0, 4)));
    return make("li", { style: `background-size: ${percent}% 100%` }, name, aside(`${percent.toFixed(1)}%`));
  };
  return [make("h4", {}, title), make("ul", { class: "neighbours" }, shares.map(item))];
}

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
