// A word with its letter case set aside. Going down and then up joins ß with ss and ς with σ, and İ loses its dot.
const caseless = (word) => word.toLowerCase().replaceAll("i\u0307", "i").toUpperCase().normalize("NFC");

const MOST_NAMES = 3; // that a row shows

// Whether someone gave a class this name, unlike a number or a bit string. classes/names.py has the same rule.
const isChosen = (name) => !/^(-?[0-9]+|_*CLASS-[0-9]+|unlisted)$/.test(name);

// A tree above k classes. Nodes 0 to k - 1 are the classes, and merge i makes node k + i. Nothing here recurses.
class ClassTree {
  constructor({ words, counts }, { labels, names, merges, heights, measure, before, after }) {
    Object.assign(this, { words, counts, measure, before, after });
    const k = (this.k = names.length);
    this.root = 2 * k - 2;
    this.children = [...Array(k).fill(null), ...merges];
    this.heights = [...Array(k).fill(0), ...heights];
    this.highest = this.heights[this.root] || 1;
    this.parents = new Int32Array(this.root + 1).fill(-1);
    this.commoner = counts ? (a, b) => counts[b] - counts[a] || a - b : (a, b) => a - b;
    this.ranked = [...words.keys()].sort(this.commoner);
    this.widths = Array(k).fill(1);
    merges.forEach(([left, right], i) => {
      this.parents[left] = this.parents[right] = k + i;
      this.widths.push(this.widths[left] + this.widths[right]);
    });
    this.assign(labels, names);
  }

  // Gives each word its class and each class its name, and works out what each node then holds.
  assign(labels, names) {
    Object.assign(this, { labels, names });
    this.sizes = names.map(() => 0);
    this.namesUnder = names.map((name) => [isChosen(name) ? name : ""]);
    const commonest = names.map(() => []);
    for (const i of this.ranked) {
      if (this.sizes[labels[i]]++ < 14) commonest[labels[i]].push(i);
    }
    for (const [left, right] of this.children.slice(this.k)) {
      this.sizes.push(this.sizes[left] + this.sizes[right]);
      this.namesUnder.push([...new Set([...this.namesUnder[left], ...this.namesUnder[right]])].slice(0, MOST_NAMES + 2));
      commonest.push([...commonest[left], ...commonest[right]].sort(this.commoner).slice(0, 14));
    }
    this.commonest = commonest.map((all) => this.withoutStrays(all));
  }

  // A class that is almost all "of" would be misnamed by the stray words that share it. `ranked` has the commonest first.
  withoutStrays(ranked) {
    return ranked.filter((i) => !this.counts || 200 * this.counts[i] >= this.counts[ranked[0]]);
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
    return this.ranked.filter((i) => inside.has(this.labels[i]));
  }

  commonWords(node) {
    return this.commonest[node].map((i) => this.words[i]);
  }

  // The names under a node, as in DAY+MONTH, or "". It ends in +… if the node holds other classes too.
  title(node) {
    const names = this.namesUnder[node].filter(Boolean).slice(0, MOST_NAMES);
    return names.join("+") + (names.length && this.namesUnder[node].length > names.length ? "+…" : "");
  }

  index(word) {
    this.indices ??= new Map(this.words.map((word, i) => [word, i]));
    return this.indices.get(word);
  }

  // Every word's caseless form, made at the first search.
  get keys() {
    return (this.caselessWords ??= this.words.map(caseless));
  }

  // The index of the word as it is typed, or else of its commonest spelling in any letter case.
  find(text) {
    if (!text) return undefined;
    const exact = this.index(text) ?? this.index(text.trim().normalize("NFC"));
    const key = caseless(text.trim());
    return exact ?? this.ranked.find((i) => this.keys[i] === key);
  }

  // The commonest words that start with `text`, in any letter case.
  complete(text, most) {
    const key = caseless(text);
    return this.ranked.filter((i) => this.keys[i].startsWith(key)).slice(0, most).map((i) => this.words[i]);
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
    for (const i of this.ranked) {
      const { bits, name, lines } = groups.get(tops[this.labels[i]]);
      lines.push(`${bits}\t${this.words[i]}\t${this.counts?.[i] ?? 0}\t${name}\n`);
    }
    return this.walk(this.root).flatMap((node) => groups.get(node)?.lines ?? []).join("");
  }
}
