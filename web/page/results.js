// The facts of a run, and its table of sums and errors.

import { byId, html, small } from "./dom.js";
import { bits, counted, error, float32, rough, unbroken } from "./format.js";

/** @import { Warpfold } from "../src/index.js" */
/** @import { Input } from "./input.js" */
/** @import { Outcome } from "./teaching.js" */
/** @typedef {ReturnType<typeof import("./cpu.js").cpuSums>} CpuSums */
/** @typedef {Awaited<ReturnType<typeof import("./gpu.js").librarySums>>} LibrarySums */

const UNIT_ROUNDOFF = 2 ** -24;
/** Below this, a sum takes about as long as starting it. */
const ENOUGH_TO_TIME = 2 ** 22;
/** A bound above this fraction of the true sum does not promise even one right digit. */
const USELESS_FRACTION = 0.1;

/**
 * @param {Input} input
 * @param {Warpfold} gpu
 * @param {number} seconds
 */
export function showFacts({ values, name, note }, gpu, seconds) {
  byId("source").replaceChildren(name, small(`${counted(values.length, "value")}, ${note}`));

  const info = gpu.device.adapterInfo;
  const adapter = info?.description || [info?.vendor, info?.architecture].join(" ").trim() || "Not disclosed";
  const software = info?.isFallbackAdapter ? "software that stands in for a GPU, " : "";
  byId("adapter").replaceChildren(
    adapter,
    small(`${software}${gpu.subgroups ? "with" : "without"} subgroups`),
  );

  const rate = values.byteLength / seconds;
  const duration = seconds < 1e-3 ? `${rough(seconds * 1e6)} µs` : `${rough(seconds * 1e3)} ms`;
  const caveat =
    values.length < ENOUGH_TO_TIME ? "; too few values to keep a GPU busy" : ", without the upload";
  byId("bandwidth").replaceChildren(
    rate < 1e8 ? `${rough(rate / 1e6)} MB/s` : `${rough(rate / 1e9)} GB/s`,
    small(`${duration} a sum${caveat}`),
  );
}

/**
 * @param {string} id
 * @param {[string, string]} method
 * @param {(Node | string)[][]} cells
 */
function row(id, [name, note], cells) {
  const labels = ["Sum", "Absolute error", "Relative error", "Tolerance"];
  const data = labels.map((label, i) => html("td", { "data-label": label }, ...(cells[i] ?? [])));
  return html("tr", { id }, html("th", { scope: "row" }, name, small(note)), ...data);
}

/**
 * @param {CpuSums} cpu
 * @param {LibrarySums} gpu
 * @param {Outcome} teaching
 */
export function showResults(cpu, gpu, teaching) {
  const finite = Number.isFinite(cpu.truth);
  const tolerance = finite ? (cpu.depth + 2) * UNIT_ROUNDOFF * cpu.magnitude : 0;
  const oneRounding = finite ? UNIT_ROUNDOFF * Math.abs(cpu.truth) : 0;
  /** @param {number} bound */
  const isUseless = (bound) => bound > USELESS_FRACTION * Math.abs(cpu.truth);

  /**
   * @param {number} absolute
   * @param {number} allowed
   */
  function verdict(absolute, allowed) {
    if (absolute > allowed) return html("span", { class: "fail" }, `✗ over ${error(allowed)}`);
    if (!isUseless(allowed)) return html("span", { class: "pass" }, `✓ within ${error(allowed)}`);
    return html("span", { class: "caution" }, `within ${error(allowed)}`, small("a useless bound"));
  }

  /** @param {number} sum */
  function judged(sum, allowed = tolerance) {
    const absolute = cpu.errorOf(sum);
    const relative = absolute === 0 || !finite ? absolute : absolute / Math.abs(cpu.truth);
    return [
      [float32(sum), small(bits(sum))],
      [error(absolute)],
      [error(relative)],
      [verdict(absolute, allowed)],
    ];
  }

  const teachingCells = teaching.sum
    ? judged(teaching.sum.total)
    : [[html("span", { class: "fail" }, "✗ did not run")]];
  if (teaching.sum && teaching.fault)
    teachingCells[3] = [html("span", { class: "fail" }, "✗ wrong on test values")];
  byId("results").replaceChildren(
    row("gpu-library", ["GPU, library", "the tree of neighbours"], judged(gpu.library.total)),
    row(
      "gpu-teaching",
      ["GPU, teaching shader", teaching.edited ? "your edit" : "halves of 64 lanes"],
      teachingCells,
    ),
    row("gpu-exact", ["GPU, exact", "in integers, rounded once"], judged(gpu.exact, oneRounding)),
    row("cpu-tree", ["CPU, the library's tree", "in float32"], judged(cpu.tree)),
    row("cpu-loop", ["CPU, a plain loop", "in float32, left to right"], judged(cpu.loop)),
    row("truth", ["The true sum", "on the CPU, in big integers"], [[String(cpu.truth)]]),
  );

  const same = Object.is(gpu.library.total, cpu.tree);
  byId("agreement").className = same ? "pass" : "fail";
  byId("agreement").textContent = same
    ? "✓ The library's sum on the GPU has the same bits as its tree on the CPU."
    : "✗ The library's sum on the GPU differs from its tree on the CPU. WGSL lets a GPU flush subnormals to zero.";
  byId("useless-bound").hidden = !isUseless(tolerance);
  byId("useless-bound").textContent =
    `The bound itself is useless here: it allows an error of ${error(tolerance)} in a sum of ${rough(cpu.truth)}, ` +
    "so a result within it need not have one right digit. It grows with the sum of the magnitudes, " +
    `${error(cpu.magnitude)}, however much of that cancels. Only the exact sum can be trusted on such values.`;
  byId("luck").hidden = cpu.errorOf(cpu.loop) >= cpu.errorOf(cpu.tree);
  byId("tolerance").textContent =
    `The tolerance is the tree's error bound, ${unbroken("(d + 2) × 2⁻²⁴ × Σ|x|")}, at its depth d = ${cpu.depth}. ` +
    `The exact sum is held to one rounding, ${unbroken("2⁻²⁴ × |sum|")}. Errors are measured from the true sum.`;
}
