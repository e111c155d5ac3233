// The explorer's view of a ClassTree. Words enter the page only as text nodes.
(() => {
  const ROW = 24;
  const FIRST_CUT = 22;
  const PAGE = 300;
  const COLOURS = ["#0b6fb3", "#d9600f", "#1a9a6c", "#b8488f", "#c49a00", "#6a51b5", "#3fb0d9", "#8c5a3c"];
  const SHAPES = new Set(["path", "circle", "text", "title"]);

  const get = (id) => document.getElementById(id);
  const count = (n, one, many) => `${n.toLocaleString("en")} ${n === 1 ? one : many}`;
  const view = get("tree");
  let tree, tops, folded, chosen, sought;
  let layout = { rows: [] };

  function make(tag, attributes, ...children) {
    const element = SHAPES.has(tag) ? document.createElementNS(get("axis").namespaceURI, tag) : document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    element.append(...children);
    return element;
  }

  const wordsOf = (node, most) =>
    tree.commonest[node].slice(0, most).flatMap((i) => [make("bdi", {}, tree.words[i]), " "]);

  function load() {
    const option = get("run").selectedOptions[0];
    const read = (id) => JSON.parse(get(id).textContent);
    tree = new ClassTree(read(`words-${option.dataset.words}`), read(`tree-${option.value}`));
    get("cut").max = tree.k;
    get("cut").value = Math.min(tree.k, FIRST_CUT);
    chosen = tree.walk(tree.root).find((node) => node < tree.k);
    sought = undefined;
    cut();
    search(true);
  }

  function cut() {
    tops = tree.cut(get("cut").valueAsNumber);
    folded = Uint8Array.from(tops, (top, node) => top >= 0 && node >= tree.k);
    get("cut-size").value = get("cut").valueAsNumber.toLocaleString("en");
    choose(tops[chosen] >= 0 ? tops[chosen] : tops[tree.walk(chosen).at(-1)]);
  }

  function search(complain) {
    const text = get("search").value.trim();
    const starts = text ? tree.ranked.filter((i) => tree.words[i].startsWith(text)).slice(0, 8) : [];
    get("suggestions").replaceChildren(...starts.map((i) => make("option", { value: tree.words[i] })));
    sought = tree.find(text);
    get("status").textContent = text && sought === undefined && (complain || !starts.length) ? `No word “${text}”.` : "";
    if (sought !== undefined) choose(tree.labels[sought], "center");
  }

  // Unfolds the way to a node, and shows it.
  function choose(node, where = "nearest") {
    chosen = node;
    for (const ancestor of tree.path(node).slice(1)) folded[ancestor] = 0;
    arrange();
    const y = layout.y[node];
    if (where === "center") view.scrollTop = y - view.clientHeight / 2;
    else view.scrollTop = Math.max(Math.min(view.scrollTop, y - ROW), y + ROW - view.clientHeight);
    draw();
    describe(PAGE);
  }

  function toggle(node) {
    folded[node] = node >= tree.k && !folded[node];
    choose(node);
  }

  function arrange() {
    const nodes = tree.walk(tree.root, (node) => folded[node]);
    const rows = nodes.filter((node) => node < tree.k || folded[node]);
    const y = new Float64Array(tree.root + 1);
    rows.forEach((node, row) => (y[node] = (row + 0.5) * ROW));
    for (const node of [...nodes].reverse()) {
      if (node >= tree.k && !folded[node]) y[node] = (y[tree.children[node][0]] + y[tree.children[node][1]]) / 2;
    }
    const groups = nodes.filter((node) => tops[node] === node);
    const colours = new Map(groups.map((node, i) => [node, COLOURS[i % COLOURS.length]]));
    layout = { nodes, rows, y, colours };
    get("branches").setAttribute("height", rows.length * ROW);
    get("rows").style.height = `${rows.length * ROW}px`;
  }

  // Only what is scrolled into view is drawn, so the size of the tree does not matter.
  function draw() {
    const { nodes, rows, y, colours } = layout;
    const width = Math.max(110, Math.min(380, 0.42 * view.clientWidth));
    const xAt = (height) => width - ((width - 16) * height) / (tree.heights[tree.root] || 1);
    const x = (node) => xAt(tree.heights[node]);
    const [top, bottom] = [view.scrollTop - 20 * ROW, view.scrollTop + view.clientHeight + 20 * ROW];
    const onPath = new Set(tree.path(chosen));
    const [lines, dots, labels] = [[], [], []];

    for (const node of nodes) {
      const parent = tree.parents[node];
      const [fromX, fromY] = parent < 0 ? [0, y[node]] : [x(parent), y[parent]];
      if (Math.max(fromY, y[node]) < top || Math.min(fromY, y[node]) > bottom) continue;
      const colour = colours.get(tops[node]) ?? "#7b8794";
      const style = onPath.has(node) ? "branch on-path" : "branch";
      lines.push(make("path", { class: style, stroke: colour, d: `M${fromX} ${fromY}V${y[node]}H${x(node)}` }));
      if (node < tree.k) continue;
      if (folded[node]) {
        const d = `M${x(node)} ${y[node]}L${width} ${y[node] - 8}v16z`;
        lines.push(make("path", { class: "wedge", fill: colour, d, "data-fold": node }));
      }
      const words = tree.commonest[node].map((i) => tree.words[i]);
      const room = Math.floor((x(node) - fromX - 12) / 5.8);
      const fitting = [3, 2, 1].map((most) => words.slice(0, most).join(" ")).find((text) => text.length <= room);
      if (fitting && !folded[node]) lines.push(make("text", { x: fromX + 4, y: y[node] - 4 }, fitting));
      const look = { cx: x(node), cy: y[node], r: 4.5, stroke: colour, fill: folded[node] ? colour : "white" };
      dots.push(make("circle", { ...look, "data-fold": node }, make("title", {}, words.slice(0, 8).join(" "))));
    }
    for (const node of rows.filter((node) => y[node] >= top && y[node] <= bottom)) {
      const mark = sought !== undefined && tree.labels[sought] === node ? [make("mark", {}, tree.words[sought]), " "] : [];
      const words = wordsOf(node).filter((item) => !mark.length || item.textContent !== tree.words[sought]);
      const attributes = { role: "treeitem", id: `node-${node}`, "data-node": node, "aria-selected": node === chosen };
      const size = make("span", { class: "size" }, tree.sizes[node].toLocaleString("en"));
      const row = make("div", attributes, make("span", { class: "words" }, ...mark, ...words), size);
      if (node >= tree.k) row.ariaExpanded = "false";
      Object.assign(row.style, { top: `${y[node] - ROW / 2}px`, left: `${width + 8}px` });
      labels.push(row);
    }
    const firstUndone = tree.root + 2 - get("cut").valueAsNumber;
    const cutAt = firstUndone > tree.root ? 6 : (x(firstUndone) + x(firstUndone - 1)) / 2;
    lines.unshift(make("path", { class: "cut", d: `M${cutAt} 0V${rows.length * ROW}` }));
    get("branches").setAttribute("width", width + 6);
    get("branches").replaceChildren(...lines, ...dots);
    get("rows").replaceChildren(...labels);
    view.setAttribute("aria-activedescendant", get(`node-${chosen}`)?.id ?? "");
    drawAxis(xAt, width);
  }

  function drawAxis(xAt, width) {
    const highest = tree.heights[tree.root] || 1;
    const rough = highest / (width / 70);
    const step = [1, 2, 5, 10].map((m) => m * 10 ** Math.floor(Math.log10(rough))).find((size) => size >= rough);
    const marks = [make("text", { x: 8, y: 14 }, tree.measure), make("path", { d: `M8 39H${width}` })];
    for (let height = 0; height <= highest; height += step) {
      marks.push(make("path", { d: `M${xAt(height)} 34v5` }));
      marks.push(make("text", { x: xAt(height), y: 30, "text-anchor": "middle" }, `${+height.toPrecision(3)}`));
    }
    get("axis").replaceChildren(...marks);
  }

  function describe(most) {
    const members = tree.members(chosen);
    const facts = [count(members.length, "word", "words")];
    if (tree.counts) facts.push(count(members.reduce((sum, i) => sum + tree.counts[i], 0), "token", "tokens"));
    if (chosen >= tree.k) facts.push(`height ${+tree.heights[chosen].toPrecision(3)}`);
    if (chosen !== tree.root) facts.push(`path ${tree.bits(chosen)}`);
    const shown = members.filter((i, place) => place < most || i === sought);
    const item = (i) => {
      const word = make(i === sought ? "mark" : "bdi", { dir: "auto" }, tree.words[i]);
      return make("li", {}, word, make("span", { class: "size" }, tree.counts?.[i].toLocaleString("en") ?? ""));
    };
    const more = make("button", { type: "button" }, "Show more");
    more.addEventListener("click", () => describe(4 * most));
    get("details").replaceChildren(
      make("h3", {}, chosen < tree.k ? `Class ${tree.names[chosen]}` : count(tree.widths[chosen], "class", "classes")),
      make("p", { class: "note" }, facts.join(" · ")),
      ...neighbours("Most often preceded by", tree.before, "start of sentence"),
      ...neighbours("Most often followed by", tree.after, "end of sentence"),
      make("h4", {}, "Words"),
      make("ul", { class: "members" }, ...shown.map(item)),
      ...(members.length > most ? [more] : []),
    );
  }

  function neighbours(title, lists, boundary) {
    if (!lists) return [];
    const item = ([node, percent]) => {
      const name = node < 0 ? make("i", {}, boundary) : make("button", { "data-node": node }, ...wordsOf(node, 5));
      const entry = make("li", {}, name, make("span", { class: "size" }, `${percent.toFixed(1)}%`));
      entry.style.backgroundSize = `${percent}% 100%`;
      return entry;
    };
    return [make("h4", {}, title), make("ul", { class: "neighbours" }, ...lists[chosen].map(item))];
  }

  function press(event) {
    const { rows, y } = layout;
    const here = y[chosen] / ROW - 0.5;
    const goTo = (row) => choose(rows[Math.max(0, Math.min(rows.length - 1, row))]);
    const open = chosen >= tree.k && !folded[chosen];
    const action = {
      ArrowDown: () => goTo(Math.floor(here) + 1),
      ArrowUp: () => goTo(Math.ceil(here) - 1),
      PageDown: () => goTo(Math.floor(here) + 15),
      PageUp: () => goTo(Math.ceil(here) - 15),
      Home: () => goTo(0),
      End: () => goTo(Infinity),
      ArrowRight: () => chosen >= tree.k && choose(tree.children[chosen][0]),
      ArrowLeft: () => (open || chosen !== tree.root) && toggle(open ? chosen : tree.parents[chosen]),
      Enter: () => toggle(chosen),
      " ": () => toggle(chosen),
    }[event.key];
    if (!action || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    action();
  }

  function download() {
    const size = get("cut").valueAsNumber;
    const href = URL.createObjectURL(new Blob([tree.cutAsTsv(size)], { type: "text/tab-separated-values" }));
    make("a", { href, download: `classes-${size}.tsv` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  }

  get("explorer").addEventListener("click", (event) => {
    const target = event.target.closest("[data-fold], [data-node]");
    if (!target) return;
    if ("fold" in target.dataset) toggle(+target.dataset.fold);
    else choose(+target.dataset.node, view.contains(target) ? "nearest" : "center");
    view.focus({ preventScroll: true });
  });
  view.addEventListener("keydown", press);
  view.addEventListener("scroll", draw);
  get("run").addEventListener("change", load);
  get("cut").addEventListener("input", cut);
  get("search").addEventListener("input", () => search(false));
  get("search").addEventListener("keydown", (event) => event.key === "Enter" && search(true));
  get("download").addEventListener("click", download);
  load();
  addEventListener("resize", draw);
})();
