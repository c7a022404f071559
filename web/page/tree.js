// Draws the levels of one workgroup's tree.

import { svg } from "./dom.js";
import { rough } from "./format.js";

/**
 * @typedef {object} Tree
 * @property {Float32Array[]} levels From the leaves to the root.
 * @property {string[]} names Of the levels.
 * @property {number} filled How many leaves are values. The rest are padding.
 * @property {(level: number, index: number) => number[]} children The places in the level before.
 * @property {(level: number, index: number) => number} column Where a node starts, in leaves.
 * @property {(level: number) => number} span How wide a node is, in leaves.
 */

const ROW = 52;
const CELL = 22;
const GUTTER = 68;
const CHARACTER = 7.5;
const LEAST_WIDTH = 240;

/**
 * @param {HTMLElement} container
 * @param {Tree} tree
 * @param {(level: number, index: number) => void} describe Called for the node that is selected.
 * @returns {(step: number) => void} Moves the selection by one node, forwards or backwards, level after level.
 */
export function drawTree(container, { levels, names, filled, children, column, span }, describe) {
  const width = Math.max(container.clientWidth, LEAST_WIDTH);
  const unit = (width - GUTTER - 1) / levels[0].length;
  const gap = Math.min(3, unit / 4);
  /** @type {(level: number, index: number) => {x: number, y: number, width: number}} */
  const box = (level, index) => {
    const x = GUTTER + column(level, index) * unit;
    return { x, y: 1 + level * ROW, width: Math.min(span(level) * unit, width - 1 - x) - gap };
  };
  /** @type {(level: number, index: number) => number} */
  const middle = (level, index) => box(level, index).x + box(level, index).width / 2;

  /** @type {SVGElement[][][]} Each node's cell, and the edges into it. */
  const parts = levels.map(() => []);
  /** @type {(level: number, index: number) => void} */
  const light = (level, index) => {
    for (const part of parts[level][index]) part.classList.add("lit");
    if (level > 0) for (const child of children(level, index)) light(level - 1, child);
  };

  const height = (levels.length - 1) * ROW + CELL + 2;
  const label = "The levels of the workgroup's tree, from its values down to their sum";
  const picture = svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label });
  levels.forEach((values, level) => {
    const largest = Math.max(...values.filter(Number.isFinite).map(Math.abs));
    const group = svg("g", {}, svg("text", { y: box(level, 0).y + CELL / 2 }, names[level]));
    values.forEach((value, index) => {
      const [place, centre] = [box(level, index), middle(level, index)];
      const edges = (level > 0 ? children(level, index) : []).map((child) =>
        svg("path", { d: `M${middle(level - 1, child)} ${place.y - ROW + CELL}L${centre} ${place.y}` }),
      );
      const kind = level === 0 && index >= filled ? "padding" : value < 0 ? "negative" : "";
      const strength = 0.08 + 0.37 * Math.min(1, Math.abs(value) / largest || 0);
      const cell = svg("rect", { ...place, height: CELL, rx: gap, class: kind, "fill-opacity": strength });
      parts[level][index] = [cell, ...edges];
      group.append(...edges, cell);

      const text = [6, 4, 2]
        .map((digits) => rough(value, digits))
        .find((t) => (t.length + 1) * CHARACTER < place.width);
      if (text && place.width > 5 * CHARACTER) {
        group.append(svg("text", { x: centre, y: place.y + CELL / 2, class: "value" }, text));
      }
    });
    picture.append(group);
  });
  container.replaceChildren(picture);

  const nodes = levels.flatMap((values, level) => Array.from(values, (_, index) => ({ level, index })));
  let selected = -1;
  /** @param {number} node */
  function select(node) {
    selected = node;
    const { level, index } = nodes[node];
    for (const lit of picture.querySelectorAll(".lit")) lit.classList.remove("lit", "selected");
    light(level, index);
    parts[level][index][0].classList.add("selected");
    describe(level, index);
  }

  /**
   * On a phone a cell is much narrower than a finger, so the nearest one is taken.
   * @param {PointerEvent} event
   */
  function selectNearest({ clientX, clientY }) {
    const frame = picture.getBoundingClientRect();
    const scale = width / frame.width;
    const [x, y] = [(clientX - frame.left) * scale, (clientY - frame.top) * scale];
    const row = Math.min(Math.max(Math.round((y - CELL / 2) / ROW), 0), levels.length - 1);
    const distances = nodes.map(({ level, index }) =>
      level === row ? Math.abs(x - middle(level, index)) - box(level, index).width / 2 : Infinity,
    );
    select(distances.indexOf(Math.min(...distances)));
  }
  picture.addEventListener("pointerdown", selectNearest);
  picture.addEventListener("pointermove", selectNearest);
  return (step) => select(selected < 0 ? 0 : (selected + step + nodes.length) % nodes.length);
}
