// Classes and the tree above them, as the page shows them.

const MOST_NAMES = 3; // that a row shows
const ROW_WORDS = 14; // that stand for a node
const TREE_NOTES = JSON.parse(get("tree-notes").textContent);

// Whether someone gave a class this name, unlike a number or a bit string. classes/assignment.py has the same two rules.
const isChosen = (name) => !/^(-?[0-9]+|_*CLASS-[0-9]+|unlisted)$/.test(name);
// Whether it is like 2.1 or 1,000, which in a class file would pass for a number that a spreadsheet changed.
const looksNumeric = (name) => /^[-+.,\p{Nd} ]*\p{Nd}[-+.,\p{Nd} eE]*$/u.test(name);

// Nodes 0 to k - 1 are the classes, and merge i makes node k + i. Nothing here recurses.
class ClassTree {
  // `record` is that of NAME.json, less the words and counts that `vocabulary` has.
  constructor(vocabulary, { labels, names, pins, tree, support }) {
    const { words, counts, ranked, commoner } = vocabulary;
    Object.assign(this, { vocabulary, words, counts, labels, names, measure: tree.measure, pins: new Set(pins) });
    const k = (this.k = names.length);
    this.root = 2 * k - 2;
    this.children = [...Array(k).fill(null), ...tree.merges];
    this.heights = [...Array(k).fill(0), ...tree.heights];
    this.highest = this.heights[this.root] || 1; // A flat tree needs a scale too.
    this.support = support && [...support.classes, ...(support.branches ?? [])];
    this.wordSupport = support?.words;
    this.note = [TREE_NOTES[tree.origin], tree.edited && TREE_NOTES.edited].filter(Boolean).join(" ");

    this.parents = new Int32Array(this.root + 1).fill(-1);
    this.widths = Array(k).fill(1); // classes
    this.sizes = Array(k).fill(0); // words
    this.namesUnder = names.map((name) => [isChosen(name) ? name : ""]);
    const commonest = names.map(() => []);
    for (const i of ranked) {
      if (this.sizes[labels[i]]++ < ROW_WORDS) commonest[labels[i]].push(i);
    }
    tree.merges.forEach(([left, right], i) => {
      this.parents[left] = this.parents[right] = k + i;
      this.widths.push(this.widths[left] + this.widths[right]);
      this.sizes.push(this.sizes[left] + this.sizes[right]);
      this.namesUnder.push([...new Set([...this.namesUnder[left], ...this.namesUnder[right]])].slice(0, MOST_NAMES + 2));
      commonest.push([...commonest[left], ...commonest[right]].sort(commoner).slice(0, ROW_WORDS));
    });
    this.commonest = commonest.map((all) => vocabulary.withoutStrays(all));
  }

  has(node) {
    return node >= 0 && node <= this.root;
  }

  // For each node, the top of its group when the tree is cut into `size` classes; -1 above the cut.
  cut(size) {
    const tops = new Int32Array(this.root + 1).fill(-1);
    for (let node = this.root - size + 1; node >= 0; node--) {
      const parent = this.parents[node];
      tops[node] = parent >= 0 && tops[parent] >= 0 ? tops[parent] : node;
    }
    return tops;
  }

  // The nodes from `top` down, first children first, without going into those that are `closed`.
  walk(top, closed = () => false) {
    const found = [];
    for (const stack = [top]; stack.length; ) {
      const node = stack.pop();
      found.push(node);
      if (node >= this.k && !closed(node)) stack.push(this.children[node][1], this.children[node][0]);
    }
    return found;
  }

  leaves(node) {
    return this.walk(node).filter((node) => node < this.k);
  }

  // The class of a node's commonest word.
  mainClass(node) {
    return this.labels[this.commonest[node][0]] ?? this.leaves(node)[0];
  }

  // A node, then its ancestors up to the root.
  path(node) {
    const found = [];
    for (; node >= 0; node = this.parents[node]) found.push(node);
    return found;
  }

  bits(node) {
    const side = (child) => this.children[this.parents[child]].indexOf(child);
    return this.path(node).slice(0, -1).reverse().map(side).join("");
  }

  members(node) {
    const inside = new Set(this.walk(node));
    return this.vocabulary.ranked.filter((i) => inside.has(this.labels[i]));
  }

  commonWords(node) {
    return this.commonest[node].map((i) => this.words[i]);
  }

  // The names under a node, as in DAY+MONTH, or "". It ends in +… if the node holds other classes too.
  title(node) {
    const names = this.namesUnder[node].filter(Boolean).slice(0, MOST_NAMES);
    return names.join("+") + (names.length && this.namesUnder[node].length > names.length ? "+…" : "");
  }

  // The class with this name, or else with this name in another letter case, or -1.
  classCalled(name) {
    const exact = this.names.indexOf(name);
    return exact >= 0 ? exact : this.names.findIndex((other) => caseless(other) === caseless(name));
  }

  // A class file of the cut, with its bit strings. Groups are numbered and named as Clustering.cut does it.
  asPathsFile(size) {
    const tops = this.cut(size);
    const groups = new Map();
    for (const top of new Set(tops.slice(0, this.k))) {
      const names = this.leaves(top).sort((a, b) => a - b).map((leaf) => this.names[leaf]);
      const joined = [...new Set(names.filter(isChosen))].join("+");
      const name = size === this.k ? names[0] : joined && joined + (names.every(isChosen) ? "" : "+…");
      groups.set(top, { bits: this.bits(top) || "0", name: name || groups.size, lines: [] });
    }
    for (const i of this.vocabulary.ranked) {
      const { bits, name, lines } = groups.get(tops[this.labels[i]]);
      lines.push(`${bits}\t${this.words[i]}\t${this.counts?.[i] ?? 0}\t${name}\n`);
    }
    return this.walk(this.root).flatMap((node) => groups.get(node)?.lines ?? []).join("");
  }
}
