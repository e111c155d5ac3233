// A word with its letter case set aside. Going down and then up joins ß with ss and ς with σ, and İ loses its dot.
const caseless = (word) => word.toLowerCase().replaceAll("i\u0307", "i").toUpperCase().normalize("NFC");

// A tree above k classes. Nodes 0 to k - 1 are the classes, and merge i makes node k + i. Nothing here recurses.
class ClassTree {
  constructor({ words, counts }, { labels, names, merges, heights, measure, before, after }) {
    Object.assign(this, { words, counts, labels, names, measure, before, after });
    const k = (this.k = names.length);
    this.root = 2 * k - 2;
    this.children = [...Array(k).fill(null), ...merges];
    this.heights = [...Array(k).fill(0), ...heights];
    this.highest = this.heights[this.root] || 1;
    this.parents = new Int32Array(this.root + 1).fill(-1);
    this.commoner = counts ? (a, b) => counts[b] - counts[a] || a - b : (a, b) => a - b;
    this.ranked = [...words.keys()].sort(this.commoner);

    this.sizes = Array(k).fill(0);
    this.widths = Array(k).fill(1);
    this.commonest = names.map(() => []);
    for (const i of this.ranked) {
      if (this.sizes[labels[i]]++ < 14) this.commonest[labels[i]].push(i);
    }
    merges.forEach(([left, right], i) => {
      this.parents[left] = this.parents[right] = k + i;
      this.sizes.push(this.sizes[left] + this.sizes[right]);
      this.widths.push(this.widths[left] + this.widths[right]);
      this.commonest.push([...this.commonest[left], ...this.commonest[right]].sort(this.commoner).slice(0, 14));
    });
    // A class that is almost all "of" would be misnamed by the stray words that share it.
    if (counts) this.commonest = this.commonest.map((all) => all.filter((i) => 200 * counts[i] >= counts[all[0]]));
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

  // Every word's caseless form, made at the first search.
  get keys() {
    return (this.caselessWords ??= this.words.map(caseless));
  }

  // The index of the word as it is typed, or else of its commonest spelling in any letter case.
  find(text) {
    if (!text) return undefined;
    const exact = [text, text.trim().normalize("NFC")].map((word) => this.words.indexOf(word)).find((i) => i >= 0);
    const key = caseless(text.trim());
    return exact ?? this.ranked.find((i) => this.keys[i] === key);
  }

  // The commonest words that start with `text`, in any letter case.
  complete(text, most) {
    const key = caseless(text);
    return this.ranked.filter((i) => this.keys[i].startsWith(key)).slice(0, most).map((i) => this.words[i]);
  }

  // A class file of the cut, numbered as Clustering.cut numbers it.
  cutAsTsv(size) {
    const tops = this.cut(size);
    const order = [...new Set(tops.slice(0, this.k))].sort((a, b) => a - b);
    const numbers = new Map(order.map((top, number) => [top, number]));
    return this.words.map((word, i) => `${word}\t${numbers.get(tops[this.labels[i]])}\n`).join("");
  }
}
