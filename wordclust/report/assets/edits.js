// A reader's corrections to one set of classes, which become a pin file for `wordclust cluster --pin`.
//
// Only the list of edits is kept. Names, classes and pins are replayed from it, so any one edit can be taken back.
//   { node, name }    names the classes under a node
//   { word, leaf }    moves a word to a class
//   { word, name }    moves a word to a new class, which has no place in this tree
//   { source, pins }  takes up the [word, name] pairs of an earlier pin file

// A class comes back if its commonest words are pinned. More than 20 bring back little more of it. A class that only
// receives a word gets fewer, since the reader may not have checked its words.
const [NAMING_ANCHORS, MOVING_ANCHORS] = [20, 3];

class Edits {
  // `id` tells these classes from all others. `place` is the same for the next page that is written over this one.
  constructor(tree, id, place) {
    Object.assign(this, { tree, key: `wordclust edits ${id}`, placeKey: `wordclust pins ${place}` });
    this.original = { labels: tree.labels, names: tree.names };
    this.atRisk = false; // whether closing the page would lose edits
    const last = recall(this.placeKey);
    this.earlierPins = last && last.key !== this.key ? last.pins : [];
    this.restore();
  }

  restore() {
    this.list = recall(this.key) ?? [];
    this.replay();
  }

  change(list) {
    this.list = list;
    this.replay();
    const kept = remember(this.key, list) && remember(this.placeKey, { key: this.key, pins: [...this.pins] });
    this.atRisk = !kept && list.length > 0;
  }

  replay() {
    this.labels = this.original.labels.slice();
    this.names = this.original.names.slice();
    this.pins = new Map(); // from word to name
    this.pinnedByFile = new Set(); // classes, which need no more anchors
    this.descriptions = this.list.map((edit) => {
      if (edit.pins) return this.takeUp(edit);
      return edit.word === undefined ? this.name(edit) : this.move(edit);
    });
    this.tree.assign(this.labels, this.names);
  }

  // Names within a group are kept, unless it has no class without one. Classes of one name become one class.
  name({ node, name }) {
    const leaves = this.tree.leaves(node);
    const unnamed = leaves.filter((leaf) => !isChosen(this.names[leaf]));
    const renamed = new Set(unnamed.length ? unnamed : leaves);
    const what = renamed.size > 1 ? `${number(renamed.size)} classes` : `class ${this.names[[...renamed][0]]}`;
    const oldNames = new Set([...renamed].map((leaf) => this.names[leaf]));
    for (const leaf of renamed) this.names[leaf] = name;
    for (const [word, old] of this.pins) {
      const follows = renamed.has(this.labels[this.tree.index(word)]) || !this.names.includes(old);
      if (oldNames.has(old) && follows) this.pins.set(word, name);
    }
    this.anchor(renamed, NAMING_ANCHORS);
    return `Named ${what} ${quoted(name)}`;
  }

  move({ word, leaf, name = this.names[leaf] }) {
    this.pins.set(word, name);
    if (leaf === undefined) return `Moved ${quoted(word)} to a new class, ${quoted(name)}`;
    const stays = this.labels[this.tree.index(word)] === leaf;
    this.anchor([leaf], MOVING_ANCHORS);
    this.labels[this.tree.index(word)] = leaf;
    return stays ? `Pinned ${quoted(word)} in class ${name}` : `Moved ${quoted(word)} to class ${name}`;
  }

  // A name that no class has goes to each class whose commonest word is pinned to it. Words of other texts stay pinned.
  takeUp({ source, pins }) {
    const { tree, labels, names } = this;
    const given = new Map(pins);
    const known = new Set(names);
    for (const [leaf, i] of new Map(tree.ranked.map((i) => [labels[i], i]).reverse())) {
      const name = given.get(tree.words[i]);
      if (name !== undefined && !known.has(name) && !isChosen(names[leaf])) names[leaf] = name;
    }
    for (const [word, name] of given) {
      this.pins.set(word, name);
      const i = tree.index(word);
      if (i === undefined || !names.includes(name)) continue;
      if (names[labels[i]] !== name) labels[i] = names.indexOf(name);
      this.pinnedByFile.add(labels[i]);
    }
    const absent = pins.filter(([word]) => tree.index(word) === undefined).length;
    return `Took up ${count(given.size, "pin", "pins")} from ${source}${absent ? `, ${absent} of them not in this text` : ""}`;
  }

  anchor(leaves, most) {
    const { tree, labels } = this;
    const commonest = new Map([...leaves].filter((leaf) => !this.pinnedByFile.has(leaf)).map((leaf) => [leaf, []]));
    for (const i of tree.ranked) {
      if (commonest.get(labels[i])?.length < most) commonest.get(labels[i]).push(i);
    }
    for (const i of [...commonest.values()].flatMap((ranked) => tree.withoutStrays(ranked))) {
      if (!this.pins.has(tree.words[i])) this.pins.set(tree.words[i], this.names[labels[i]]);
    }
  }

  // Class by class, so that the file is easy to read and to edit.
  asPinFile() {
    const sorted = [...this.pins].sort(([, a], [, b]) => a.localeCompare(b, "en", { numeric: true }));
    return sorted.map(([word, name]) => `${word}\t${name}\n`).join("");
  }
}

// The [word, name] pairs of a pin file.
function readPinFile(text, tree) {
  const pins = [];
  for (const [row, line] of text.normalize("NFC").split(/\r\n|\r|\n/).entries()) {
    const fields = line.split("\t").map((field) => field.replace(/^ +| +$/g, "")).filter(Boolean);
    if (fields.length === 2) pins.push(fields);
    else if (fields.length) throw new Error(`line ${row + 1} is not a word, a tab and a name`);
    if (/[\0\ufffd]/.test(line)) throw new Error(`line ${row + 1} is not UTF-8`);
  }
  if (pins.every(([word]) => tree.index(word) === undefined)) throw new Error("its first column has no word of this text");
  return pins;
}

// A browser may refuse its storage to a page, or have none left.
function remember(key, value) {
  try {
    localStorage.setItem(key, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

function recall(key) {
  try {
    return JSON.parse(localStorage.getItem(key));
  } catch {
    return null;
  }
}
