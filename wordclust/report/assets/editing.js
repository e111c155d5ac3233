// What the forms and buttons that correct the classes do.

function submit(event) {
  event.preventDefault();
  const { names, moves } = event.target.dataset;
  const field = event.target.querySelector("input");
  const name = field.value.normalize("NFC").replace(/[\s\p{Cc}]+/gu, " ").trim();
  const isName = name && isChosen(name) && !looksNumeric(name);
  if (!isName && (names || !tree.names.includes(name))) {
    field.setCustomValidity(names ? "Give a name that is not a number." : "Give a name, or the number of a class.");
    return field.reportValidity();
  }
  const followsWord = event.target.matches(".sought *");
  addEdit(names ? naming(+names, name) : moving(+moves, name));
  if (followsWord) pick(soughtClass(), "center");
  writeAddress();
  get("details").focus({ preventScroll: true });
}

// Several classes that get one name become one, and so does a class that gets another's name.
function naming(node, name) {
  const own = tree.leaves(node);
  const namesake = tree.classCalled(name);
  const joinsOther = namesake >= 0 && !own.includes(namesake);
  if (joinsOther) name = tree.names[namesake];
  // The class that stays comes first. Another tool's file may have several classes of one name.
  const namesakes = [...tree.names.keys()].filter((leaf) => tree.names[leaf] === name);
  const leaves = [...new Set([...namesakes, tree.mainClass(node), ...own])];
  const ids = leaves.map((leaf) => edits.ids[leaf]);
  if (ids.length === 1) return { kind: "name", id: ids[0], name, said: `Named class ${tree.names[node]} ${quoted(name)}` };
  // Exchange would part the classes again if nothing held them together.
  const words = leaves.flatMap((leaf) => tree.commonest[leaf]);
  const said = `Merged ${number(ids.length)} classes as ${quoted(name)}, and pinned the commonest words of each`;
  return { kind: "merge", ids, name, words, said };
}

function moving(word, name) {
  const [own, shown] = [tree.labels[word], quoted(tree.words[word])];
  const leaf = tree.names[own] === name ? own : tree.classCalled(name);
  if (leaf < 0) return { kind: "start", word, name, said: `Moved ${shown} to a new class, ${quoted(name)}` };
  const said = leaf === own ? `Pinned ${shown} in class ${tree.names[leaf]}` : `Moved ${shown} to class ${tree.names[leaf]}`;
  return { kind: "move", word, id: edits.ids[leaf], said };
}

function unpin(word) {
  addEdit({ kind: "unpin", word, said: `Unpinned ${quoted(tree.words[word])}` });
  get("details").focus({ preventScroll: true });
}

function addEdit(edit) {
  keepingView(() => edits.change([...edits.list, edit]), edit.ids?.[0]);
  say(`${edit.said}.`);
}

function undoOrRedo(step) {
  const edit = edits.list[step];
  try {
    keepingView(() => edits.change(edits.list.map((other) => (other === edit ? { ...edit, undone: !edit.undone } : other))));
    say(`${edit.undone ? "Redone" : "Undone"}: ${edit.said}.`);
  } catch (error) {
    if (!(error instanceof Conflict)) throw error;
    say(`Cannot ${edit.undone ? "redo" : "undo"} this yet: ${error.message}.`, true);
  }
  get("edit-list").querySelector(`[data-undo="${step}"]`).focus({ preventScroll: true });
}

// Makes a `change` to the edits, which may number the nodes anew. The cut and the folds stay, and so does the choice
// unless it is to become the node `chosenId`. The panel keeps its place, so that a reader can work down a list of words.
function keepingView(change, chosenId) {
  const ids = edits.ids;
  const wasFolded = new Map(ids.map((id, node) => [id, folded[node]]));
  // Ids rise with the height of their merges, so the cut is all the merges from one id up.
  const lowestCut = cutSize() === tree.k ? 0 : Math.min(ids[tree.root + 2 - cutSize()] ?? Infinity, edits.firstNewId);
  const [{ scrollTop }, shown] = [get("details"), get("details").querySelectorAll(".members bdi").length];
  const [mainWord] = tree.commonest[chosen] ?? [];
  change();
  tree = edits.tree;
  wantedCut = 1 + edits.ids.slice(tree.k).filter((id) => id >= lowestCut).length;
  folded = foldsOfCut(NOTHING).map((usual, node) => wasFolded.get(edits.ids[node]) ?? usual);
  showRun();
  pick(edits.nodes.get(chosenId ?? ids[chosen]) ?? tree.labels[mainWord] ?? NOTHING, "nearest", Math.max(shown, FIRST_WORDS));
  get("details").scrollTop = scrollTop;
  writeAddress();
}
