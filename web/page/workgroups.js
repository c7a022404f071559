// The workgroups of either shader: a page of their partial sums, and the tree of the chosen one.

import { halvingLevels, neighbourLevels } from "./cpu.js";
import { byId, html, onChoice, press, small } from "./dom.js";
import { counted, float32, whole } from "./format.js";
import { drawTree } from "./tree.js";

/** @import { Sum } from "./gpu.js" */
/** @import { Tree } from "./tree.js" */
/** @typedef {"teaching" | "library"} Shader */
/** @typedef {{values: Float32Array, library: Sum, teaching?: Sum, edited: boolean}} Run */

const PAGE = 32;
const MOST_DRAWN = 64;

/** @type {Record<Shader, (values: Float32Array, width: number) => Tree & {note: string}>} */
const TREES = {
  teaching(values, lanes) {
    const levels = halvingLevels(values, lanes);
    const padding =
      values.length < lanes ? ` The last ${counted(lanes - values.length, "lane")} took a zero.` : "";
    return {
      levels,
      names: levels.map(({ length }, level) => (level === 0 ? "load" : `stride ${length}`)),
      filled: values.length,
      children: (level, index) => [index, index + levels[level].length],
      column: (level, index) =>
        (lanes - levels[level].length * 2 ** (level / 2)) / 2 + index * 2 ** (level / 2),
      span: (level) => 2 ** (level / 2),
      note: `At each stage the lower half of the lanes takes in the upper half, and all meet at a barrier.${padding}`,
    };
  },
  library(values) {
    const all = neighbourLevels(values);
    const skipped = all.findIndex(({ length }) => length <= MOST_DRAWN);
    const levels = all.slice(skipped);
    const start = skipped > 0 ? ` The drawing starts from sums of ${2 ** skipped} values.` : "";
    return {
      levels,
      names: levels.map((_, level) => `level ${skipped + level}`),
      filled: levels[0].length,
      children: (level, index) =>
        [2 * index, 2 * index + 1].filter((child) => child < levels[level - 1].length),
      column: (level, index) => index * 2 ** level,
      span: (level) => 2 ** level,
      note: `Neighbours pair up, and an odd one out moves on as it is.${start}`,
    };
  },
};

export class Workgroups {
  /** @type {Run | undefined} */
  #run;
  /** @type {Shader} */
  #wanted = "teaching";
  #chosen = 0;
  #drawnWidth = 0;
  /** @type {((step: number) => void) | undefined} */
  #moveSelection;

  constructor() {
    onChoice("shaders", (shader) => {
      this.#wanted = /** @type {Shader} */ (shader);
      this.#choose(0);
    });
    onChoice("partials", (group) => {
      this.#chosen = Number(group);
      this.#drawChosen();
    });
    byId("previous").addEventListener("click", () => this.#choose(this.#pageStart() - PAGE));
    byId("next").addEventListener("click", () => this.#choose(this.#pageStart() + PAGE));
    onChoice("cells", (step) => this.#moveSelection?.(Number(step)));
    // A phone's window changes its height while it scrolls, which must not clear the selection.
    addEventListener("resize", () => {
      if (byId("tree").clientWidth !== this.#drawnWidth) this.#drawChosen();
    });
  }

  /** @param {Run} [run] */
  show(run) {
    this.#run = run;
    byId("show-teaching").toggleAttribute("disabled", !run?.teaching);
    this.#choose(0);
  }

  /**
   * The library stands in for an edit that could not run.
   * @param {Run} run
   * @returns {Sum & {shader: Shader}}
   */
  #shown({ teaching, library }) {
    return this.#wanted === "teaching" && teaching
      ? { shader: "teaching", ...teaching }
      : { shader: "library", ...library };
  }

  #pageStart() {
    return this.#chosen - (this.#chosen % PAGE);
  }

  /** @param {number} group */
  #choose(group) {
    if (!this.#run) return;
    this.#chosen = group;
    const { shader, partials } = this.#shown(this.#run);
    const [first, end] = [this.#pageStart(), Math.min(this.#pageStart() + PAGE, partials.length)];
    const buttons = Array.from(partials.subarray(first, end), (sum, i) =>
      html("button", { type: "button", value: first + i }, small(`#${first + i}`), float32(sum)),
    );
    byId("partials").replaceChildren(...buttons);
    byId("pager").hidden = partials.length <= PAGE;
    byId("range").textContent = `${whole(first)}–${whole(end - 1)} of ${whole(partials.length)}`;
    byId("previous").toggleAttribute("disabled", first === 0);
    byId("next").toggleAttribute("disabled", end === partials.length);
    press("shaders", shader);
    this.#drawChosen();
  }

  #drawChosen() {
    if (!this.#run) return;
    const group = this.#chosen;
    const { shader, partials, width } = this.#shown(this.#run);
    const values = this.#run.values.subarray(group * width, (group + 1) * width);
    const tree = TREES[shader](values, width);
    const { levels, names, children } = tree;
    press("partials", String(group));
    byId("tree-note").textContent =
      `Workgroup #${group} sums ${counted(values.length, "value")}. ${tree.note}`;

    const root = levels[levels.length - 1][0];
    const steps =
      shader === "teaching" && this.#run.edited
        ? "the original shader's steps, not your edit's,"
        : "these steps";
    byId("node").textContent =
      `The CPU retraces ${steps} to draw them, and ends at ${float32(root)}; ` +
      `the GPU wrote ${float32(partials[group])}. Touch or point at a cell to see its addition.`;
    this.#drawnWidth = byId("tree").clientWidth;
    this.#moveSelection = drawTree(byId("tree"), tree, (level, index) => {
      const terms = level > 0 ? children(level, index).map((child) => float32(levels[level - 1][child])) : [];
      const addition = terms.length === 2 ? `${terms.join(" + ")} → ` : "";
      byId("node").textContent =
        `Cell ${index} of ${names[level]}: ${addition}${float32(levels[level][index])}`;
    });
  }
}
