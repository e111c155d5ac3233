// A ClassTree as shapes, for the page and for a file. Colours are the light theme's: style.css swaps them in the dark.

const ROW = 24;
const AXIS_HEIGHT = 40;
const PALETTE = JSON.parse(get("palette").textContent);

class Drawing {
  // `folded` says of each node whether it is shown as one row. `size` is the number of groups that are coloured.
  constructor(tree, folded, size) {
    Object.assign(this, { tree, folded, size, tops: tree.cut(size) });
    this.nodes = tree.walk(tree.root, (node) => folded[node]);
    this.rows = this.nodes.filter((node) => !this.isOpen(node));
    this.height = this.rows.length * ROW;
    const y = (this.y = new Float64Array(tree.root + 1));
    this.rows.forEach((node, row) => (y[node] = (row + 0.5) * ROW));
    for (const node of this.nodes.filter((node) => this.isOpen(node)).reverse()) {
      const [first, second] = tree.children[node];
      y[node] = (y[first] + y[second]) / 2;
    }
    const groups = this.nodes.filter((node) => this.tops[node] === node);
    this.colours = new Map(groups.map((node, i) => [node, PALETTE.colours[i % PALETTE.colours.length]]));
  }

  isOpen(node) {
    return node >= this.tree.k && !this.folded[node];
  }

  // The root is on the left, and height 0 is at `width`.
  x(height, width) {
    return width - ((width - 16) * height) / this.tree.highest;
  }

  // The branches that reach between `top` and `bottom`. The way to the `chosen` node is bold.
  branches(width, chosen, top = 0, bottom = Infinity) {
    const { tree, y } = this;
    const x = (node) => this.x(tree.heights[node], width);
    const onPath = new Set(tree.path(chosen));
    const firstUndone = tree.root + 2 - this.size;
    const cutAt = firstUndone > tree.root ? 6 : (x(firstUndone) + x(firstUndone - 1)) / 2;
    const lines = [shape("path", { d: `M${cutAt} 0V${this.height}`, stroke: PALETTE.grey, "stroke-dasharray": "3 4" })];
    const dots = [];

    for (const node of this.nodes) {
      const parent = tree.parents[node];
      const [fromX, fromY] = parent < 0 ? [0, y[node]] : [x(parent), y[parent]];
      if (Math.max(fromY, y[node]) < top || Math.min(fromY, y[node]) > bottom) continue;
      const colour = this.colours.get(this.tops[node]) ?? PALETTE.grey;
      const pen = { fill: "none", stroke: colour, "stroke-width": onPath.has(node) ? 3 : 1.3 };
      lines.push(shape("path", { ...pen, d: `M${fromX} ${fromY}V${y[node]}H${x(node)}` }));
      if (node < tree.k) continue;

      const words = tree.commonWords(node);
      if (this.folded[node]) {
        const d = `M${x(node)} ${y[node]}L${width} ${y[node] - 8}v16z`;
        lines.push(shape("path", { d, fill: colour, opacity: 0.28, "data-fold": node }));
      } else {
        lines.push(caption(fromX + 4, y[node] - 4, fitting(words.slice(0, 3), (x(node) - fromX - 12) / 6.2)));
      }
      const dot = { cx: x(node), cy: y[node], r: 4.5, stroke: colour, "stroke-width": 1.6, "data-fold": node };
      const title = shape("title", {}, inOrder(words.slice(0, 8)));
      dots.push(shape("circle", { ...dot, fill: this.folded[node] ? colour : "white" }, title));
    }
    return [lines, dots];
  }

  axis(width) {
    const { highest, measure } = this.tree;
    const rough = highest / (width / 70);
    const step = [1, 2, 5, 10].map((m) => m * 10 ** Math.floor(Math.log10(rough))).find((size) => size >= rough);
    const marks = [caption(8, 14, measure), shape("path", { d: `M8 39H${width}`, stroke: PALETTE.grey })];
    for (let height = 0; height <= highest; height += step) {
      const x = this.x(height, width);
      marks.push(shape("path", { d: `M${x} 34v5`, stroke: PALETTE.grey }));
      marks.push(caption(x, 30, `${+height.toPrecision(3)}`, { "text-anchor": "middle" }));
    }
    return marks;
  }

  // Every row as it is folded now, in a file that needs no style sheet. `wordsOf` gives a row's words.
  asSvg(chosen, wordsOf) {
    const [treeWidth, width, height] = [380, 960, AXIS_HEIGHT + this.height + 8];
    const labels = this.rows.map((node) => {
      const look = { fill: PALETTE.ink, "font-size": 13, "font-weight": node === chosen ? "bold" : "normal" };
      const words = wordsOf(node);
      return [
        caption(treeWidth + 12, this.y[node] + 4, fitting(words, 60) || words.join(" ").slice(0, 60), look),
        caption(width - 8, this.y[node] + 4, number(this.tree.sizes[node]), { "text-anchor": "end" }),
      ];
    });
    const picture = shape(
      "svg",
      { width, height, viewBox: `0 0 ${width} ${height}`, "font-family": "sans-serif" },
      shape("rect", { width, height, fill: "white" }),
      this.axis(treeWidth),
      shape("g", { transform: `translate(0 ${AXIS_HEIGHT})` }, this.branches(treeWidth, chosen), labels),
    );
    const notInXml = /[\x00-\x1f\ufffe\uffff]/g;
    return new XMLSerializer().serializeToString(picture).replace(notInXml, "\ufffd");
  }
}

function caption(x, y, text, look = {}) {
  return shape("text", { x, y, fill: PALETTE.grey, "font-size": 11, ...look }, text);
}

// As many of the first words as fit in `room` characters.
function fitting(words, room) {
  let most = words.length;
  while (most > 0 && words.slice(0, most).join(" ").length > room) most--;
  return inOrder(words.slice(0, most));
}

// Left-to-right marks keep Hebrew and Arabic words in their order of frequency.
function inOrder(words) {
  return words.map((word) => (/[\u0590-\u08ff\ufb1d-\ufefc]/.test(word) ? `\u200e${word}\u200e` : word)).join(" ");
}
