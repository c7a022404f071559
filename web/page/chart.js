// The chart of error against size. Its horizontal positions are percentages, so it fits any width.

import { byId, svg } from "./dom.js";
import { rough, whole } from "./format.js";

/** @import { Errors } from "./survey.js" */

const METHODS = /** @type {const} */ (["loop", "tree"]);
const TOP = 12;
const BOTTOM = 250;
/** A logarithmic axis has no place for an error of zero, so those draws get a row beneath it. */
const ZERO = BOTTOM + 26;
const HEIGHT = ZERO + 50;
/** The size nearest to the page's first input. */
const SMALL_SIZE = 1024;

/** @type {Worker | undefined} */
let worker;

/** @param {number[]} errors */
const rootMeanSquare = (errors) => Math.hypot(...errors) / Math.sqrt(errors.length);

/** @param {Errors[]} survey */
function draw(survey) {
  const errors = survey.flatMap(({ loop, tree }) => [...loop, ...tree]).filter((value) => value > 0);
  const least = Math.floor(Math.log10(Math.min(...errors)));
  const most = Math.ceil(Math.log10(Math.max(...errors)));
  /** @param {number} column */
  const x = (column) => `${(100 * (column + 0.5)) / survey.length}%`;
  /** @param {number} value */
  const y = (value) =>
    value === 0 ? ZERO : TOP + ((BOTTOM - TOP) * (most - Math.log10(value))) / (most - least);

  const label = "The relative errors of the plain loop and of the tree, against the number of values";
  const picture = svg("svg", { height: HEIGHT, role: "img", "aria-label": label });
  const decades = Array.from({ length: most - least + 1 }, (_, i) => 10 ** (least + i));
  for (const value of [0, ...decades]) {
    picture.append(
      svg("line", { x2: "100%", y1: y(value), y2: y(value) }),
      svg("text", { x: -6, y: y(value), class: "error" }, value === 0 ? "0" : value.toExponential(0)),
    );
  }
  survey.forEach(({ size }, column) => {
    const power = svg("tspan", { dy: -5, class: "power" }, String(Math.log2(size)));
    picture.append(svg("text", { x: x(column), y: ZERO + 22 }, "2", power));
  });
  picture.append(svg("text", { x: "50%", y: HEIGHT - 8 }, "Number of values"));

  for (const method of METHODS) {
    const series = svg("g", { class: method });
    const heights = survey.map((draws) => y(rootMeanSquare(draws[method])));
    const offset = method === "loop" ? -0.1 : 0.1;
    survey.forEach((draws, column) => {
      const cx = x(column + offset);
      series.append(...draws[method].map((value) => svg("circle", { cx, cy: y(value), r: 2 })));
      if (column === 0) return;
      const start = { x1: x(column + offset - 1), y1: heights[column - 1] };
      series.append(svg("line", { ...start, x2: cx, y2: heights[column] }));
    });
    picture.append(series);
  }
  return picture;
}

/** @param {Errors} errors */
function describe({ size, loop, tree }) {
  const loopWins = loop.filter((value, draw) => value < tree[draw]).length;
  const treeWins = tree.filter((value, draw) => value < loop[draw]).length;
  const ratio = rootMeanSquare(loop) / rootMeanSquare(tree);
  return (
    `At ${whole(size)} values the tree was closer in ${treeWins} of ${loop.length} draws, and the loop in ` +
    `${loopWins}. The loop's root mean square error is ${rough(ratio, 2)} times the tree's.`
  );
}

/**
 * Starts the chart for a kind of random values, and abandons any that is under way.
 * @param {string} kind
 */
export function showChart(kind) {
  /** @type {(busy: boolean, summary: string, ...picture: SVGElement[]) => void} */
  const show = (busy, summary, ...picture) => {
    byId("chart").ariaBusy = String(busy);
    byId("chart").replaceChildren(...picture);
    byId("chart-summary").textContent = summary;
  };
  show(true, "Summing the draws…");
  worker?.terminate();
  worker = new Worker(new URL("survey.js", import.meta.url), { type: "module" });
  worker.onerror = () => show(false, "The draws could not be summed. Reload the page to try again.");
  worker.onmessage = (/** @type {MessageEvent<Errors[]>} */ { data: survey }) => {
    const described = survey.filter(
      ({ size }, column) => size === SMALL_SIZE || column === survey.length - 1,
    );
    show(false, described.map(describe).join(" "), draw(survey));
  };
  worker.postMessage(kind);
}
