// A worker that measures the errors of the plain loop and of the tree, over many draws of each size.

import { cpuSums } from "./cpu.js";
import { generate } from "./input.js";

/** @typedef {{size: number, loop: number[], tree: number[]}} Errors Relative errors, one for each draw. */

const SIZES = [4, 6, 8, 10, 12, 14, 16, 18].map((power) => 2 ** power);
const DRAWS = 32;

/**
 * @param {number} size
 * @param {string} kind
 */
function measure(size, kind) {
  /** @type {Errors} */
  const errors = { size, loop: [], tree: [] };
  for (let draw = 0; draw < DRAWS; draw++) {
    const { loop, tree, truth, errorOf } = cpuSums(generate(size, kind, draw).values);
    errors.loop.push(errorOf(loop) / Math.abs(truth));
    errors.tree.push(errorOf(tree) / Math.abs(truth));
  }
  return errors;
}

addEventListener("message", ({ data: kind }) => postMessage(SIZES.map((size) => measure(size, kind))));
