// A reader's corrections to one result. Only their list is kept, and the corrected record of NAME.json is replayed from
// it. The page draws that record and saves that record, so the commands read exactly what the page shows.
//
//   { kind: "name", id, name }            names a class
//   { kind: "merge", ids, name, words }   makes the first class take in the others, and pins `words` in it
//   { kind: "move", word, id }            moves a word to a class, and pins it there
//   { kind: "start", word, name }         moves a word to a new class, and pins it there
//   { kind: "unpin", word }
//
// A word is its index. An id is a node's number in the original tree, and new nodes get higher ones, so ids hold while
// classes come and go. An edit that is taken back stays in the list as `undone`. Each also keeps the sentence that
// `said` what it did.

class Edits {
  // `checksum` tells this result from all others.
  constructor(vocabulary, original, checksum) {
    Object.assign(this, { vocabulary, original, key: `wordclust corrections ${checksum}` });
    this.firstNewId = 2 * original.names.length - 1;
    this.atRisk = false; // whether closing the page would lose edits
    this.restore();
  }

  get isEdited() {
    return this.list.some((edit) => !edit.undone);
  }

  restore() {
    try {
      this.replay(JSON.parse(localStorage.getItem(this.key)) ?? []);
    } catch {
      this.replay([]); // A browser may refuse its storage to a page.
    }
  }

  // Throws a Conflict, and changes nothing, if one edit needs another that is undone.
  change(list) {
    this.replay(list);
    try {
      localStorage.setItem(this.key, JSON.stringify(list));
      this.atRisk = false;
    } catch {
      this.atRisk = this.isEdited;
    }
  }

  replay(list) {
    const draft = new Draft(this.vocabulary, this.original);
    for (const [step, edit] of list.entries()) if (!edit.undone) draft.apply(edit, this.firstNewId + 2 * step);
    const { record, ids, regrouped } = draft.finish();
    Object.assign(this, { list, record, ids, regrouped, heirs: draft.heirs });
    this.tree = new ClassTree(this.vocabulary, this.record);
    this.nodes = new Map(this.ids.map((id, node) => [id, node]));
  }

  // The commonest classes before and after a node, as [class, percent], where the boundary is class -1. The counts are
  // those of the original classes, each added to the class that has taken it in.
  neighbours(node) {
    const { starts, columns, values } = this.original.class_bigrams;
    const inside = new Set(this.tree.leaves(node));
    // In the matrix the boundary is at 0 and class c at c + 1. A class that was emptied has no place now.
    const now = [-1, ...this.heirs.map((id) => this.nodes.get(id))];
    const [before, after] = [new Map(), new Map()];
    const add = (side, other, times) => {
      if (other !== undefined) side.set(other, (side.get(other) ?? 0) + times);
    };
    now.forEach((first, row) => {
      for (let cell = starts[row]; cell < starts[row + 1]; cell++) {
        const second = now[columns[cell]];
        if (inside.has(first)) add(after, second, values[cell]);
        if (inside.has(second)) add(before, first, values[cell]);
      }
    });
    return [before, after].map((side) => {
      const total = [...side.values()].reduce((sum, times) => sum + times, 0);
      return [...side].sort(([, a], [, b]) => b - a).map(([other, times]) => [other, (100 * times) / total]);
    });
  }

  // NAME.json, with a line for each key.
  asFile() {
    const { words, counts } = this.vocabulary;
    const lines = Object.entries({ ...this.record, words, counts }).map(([key, value]) => `"${key}": ${JSON.stringify(value)}`);
    return `{\n${lines.join(",\n")}\n}\n`;
  }
}

class Conflict extends Error {}

// The classes as they stand while a list of edits is replayed.
class Draft {
  constructor(vocabulary, original) {
    Object.assign(this, { vocabulary, original });
    this.homes = original.labels.slice(); // the id of each word's class
    this.names = new Map(original.names.entries()); // by id, of the classes that there are now
    this.sizes = new Map(original.names.map((_, id) => [id, 0]));
    for (const id of this.homes) this.sizes.set(id, this.sizes.get(id) + 1);
    this.heirs = [...original.names.keys()]; // the id of the class that each original one is now part of
    this.pins = new Set(original.pins);
  }

  // `newId` and the id after it are this edit's to use, for a class and for the merge above it.
  apply({ kind, id, ids = [], name, word, words }, newId) {
    if (id !== undefined) ids = [id];
    if (!ids.every((id) => this.names.has(id))) throw new Conflict("that would leave an edit without its class");
    if (name !== undefined && [...this.names].some(([id, other]) => other === name && !ids.includes(id))) {
      throw new Conflict(`two classes would be called ${quoted(name)}`);
    }
    if (kind === "name") this.names.set(id, name);
    if (kind === "merge") this.merge(ids, name, words);
    if (kind === "start") this.names.set(newId, name);
    if (kind === "start" || kind === "move") this.move(word, id ?? newId);
    if (kind === "unpin") this.pins.delete(this.vocabulary.words[word]);
  }

  merge([kept, ...others], name, words) {
    const gone = new Set(others);
    const heir = (id) => (gone.has(id) ? kept : id);
    [this.homes, this.heirs] = [this.homes.map(heir), this.heirs.map(heir)];
    for (const id of gone) {
      this.sizes.set(kept, this.sizes.get(kept) + this.sizes.get(id));
      this.names.delete(id);
    }
    this.names.set(kept, name);
    for (const word of words) if (this.homes[word] === kept) this.pins.add(this.vocabulary.words[word]);
  }

  move(word, id) {
    const from = this.homes[word];
    this.homes[word] = id;
    this.sizes.set(id, (this.sizes.get(id) ?? 0) + 1);
    this.sizes.set(from, this.sizes.get(from) - 1);
    if (!this.sizes.get(from)) this.names.delete(from);
    this.pins.add(this.vocabulary.words[word]);
  }

  // The corrected record, the id of each node of its tree, and whether any word has changed its class.
  finish() {
    const { original, homes } = this;
    const moves = new Map(); // each pair of a class that has lost words and the class that has them now
    original.labels.forEach((from, word) => {
      if (from !== homes[word]) moves.set(`${from} ${homes[word]}`, [from, homes[word]]);
    });
    const record = { ...original, names: [...this.names.values()], pins: [...this.pins] };
    if (!moves.size) return { record, ids: [...Array(2 * record.names.length - 1).keys()], regrouped: false };

    const classes = [...this.names.keys()].filter((id) => this.sizes.get(id)); // An SRILM file may have empty ones.
    const { ids, merges, heights } = this.treeAbove(classes);
    const labels = new Map(classes.map((id, label) => [id, label]));
    Object.assign(record, {
      names: classes.map((id) => this.names.get(id)),
      labels: homes.map((id) => labels.get(id)),
      tree: { ...original.tree, edited: true, merges, heights },
      support: original.support && this.lastingSupport(moves.values(), ids, classes.length),
    });
    // These described the old classes, and only the text could give them again.
    for (const key of ["labels_crc32", "paths", "memberships", "class_bigrams", "expansions"]) record[key] = null;
    return { record, ids, regrouped: true };
  }

  // The original tree without the classes that are gone. Nothing says where a new class belongs, so it joins the root,
  // which also keeps it apart in a cut.
  treeAbove(classes) {
    const k = this.original.names.length;
    const [ids, merges, heights] = [classes.slice(), [], []];
    const nodes = new Map(classes.map((id, node) => [id, node])); // what now stands for each id, if anything does
    const join = (id, left, right, height) => {
      if (left === undefined || right === undefined) return left ?? right;
      merges.push([left, right]);
      heights.push(height);
      return ids.push(id) - 1;
    };
    this.original.tree.merges.forEach(([left, right], i) => {
      nodes.set(k + i, join(k + i, nodes.get(left), nodes.get(right), this.original.tree.heights[i]));
    });
    let root = nodes.get(2 * k - 2);
    for (const id of classes.filter((id) => id >= k)) root = join(id + 1, root, nodes.get(id), heights.at(-1) ?? 0);
    return { ids, merges, heights };
  }

  // A figure lasts only while the words that it was measured on are the same.
  lastingSupport(moves, ids, k) {
    const { labels, names, tree, support } = this.original;
    const parents = [];
    tree.merges.forEach(([left, right], i) => (parents[left] = parents[right] = names.length + i));
    // A move changes every node on the way from one class to the other, but for the lowest that holds them both.
    const stale = new Set();
    for (let [lower, higher] of moves) {
      while (lower !== higher) {
        [lower, higher] = [Math.min(lower, higher), Math.max(lower, higher)];
        stale.add(lower);
        lower = parents[lower] ?? higher;
      }
    }
    const all = [...support.classes, ...(support.branches ?? [])];
    const figures = ids.map((id) => (stale.has(id) ? null : (all[id] ?? null)));
    const words = support.words?.map((share, word) => (this.homes[word] === labels[word] ? share : null)) ?? null;
    return { ...support, classes: figures.slice(0, k), branches: figures.slice(k), words };
  }
}
