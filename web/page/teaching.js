// Runs the teaching shader, and judges a visitor's edit of it.

import { LANES, prepareSum } from "../ladder/workgroup_sum.js";
import { Context } from "../src/device.js";
import { WarpfoldError } from "../src/error.js";
import { counted, float32, whole } from "./format.js";
import { withValues } from "./gpu.js";
import { GUARD_BINDING, guardLoops, MOST_ITERATIONS } from "./loop_guard.js";

/** @import { Sum } from "./gpu.js" */

/**
 * @typedef {object} Outcome
 * @property {Sum} [sum] Missing if the shader could not run.
 * @property {boolean} edited
 * @property {string} [fault] What is wrong with the edit.
 * @property {readonly GPUCompilationMessage[]} messages The compiler's, about the edit.
 */

/** A full workgroup, a ragged last one, three passes, and a single value. */
const CHECKED_SIZES = [LANES, 1003, LANES * LANES + 1, 1];

class EndlessLoop extends Error {}

/**
 * @param {Context} context
 * @param {string} code
 * @param {Float32Array} values
 * @param {GPUBindGroupEntry[]} moreEntries
 * @returns {Promise<Sum>}
 */
function sumWith(context, code, values, moreEntries = []) {
  return withValues(context, values, async (buffer, resources) => {
    const pipeline = await context.checked(() => context.pipeline(code));
    const levels = await context.checked(() => {
      const { levels, record } = prepareSum(context.device, pipeline, buffer, moreEntries);
      resources.push(...levels);
      context.submit(record);
      return levels;
    });
    /** @param {GPUBuffer} level */
    const read = async (level) => new Float32Array(await context.download(level, 0, level.size));
    return {
      total: (await read(levels[levels.length - 1]))[0],
      partials: await read(levels[0]),
      width: LANES,
    };
  });
}

/**
 * @param {Context} context
 * @param {string} code
 * @param {Float32Array} values
 */
function guardedSum(context, code, values) {
  return withValues(context, new Uint32Array(1), async (buffer) => {
    const entry = { binding: GUARD_BINDING, resource: { buffer } };
    const sum = await sumWith(context, guardLoops(code), values, [entry]);
    const [line] = new Uint32Array(await context.download(buffer, 0, buffer.size));
    if (line === 0) return sum;
    throw new EndlessLoop(
      `The loop on line ${line} had not ended after ${whole(MOST_ITERATIONS)} iterations, so the page stopped it.`,
    );
  });
}

/**
 * @param {GPUDevice} device
 * @param {string} code
 */
async function compilerMessages(device, code) {
  // The scope only keeps a compile error from being reported a second time, as uncaptured.
  device.pushErrorScope("validation");
  const module = device.createShaderModule({ code });
  const [{ messages }] = await Promise.all([module.getCompilationInfo(), device.popErrorScope()]);
  return messages;
}

/** @param {Float32Array} values */
const add = (values) => values.reduce((sum, value) => sum + value, 0);

/**
 * The error bound can hide a lost value. Small multiples of a quarter cannot: their sum is exact in any order.
 * @param {Context} context
 * @param {string} code
 * @returns {Promise<string | undefined>} A description of the first wrong sum.
 */
async function findWrongSum(context, code) {
  for (const size of CHECKED_SIZES) {
    const values = Float32Array.from(
      { length: size },
      (_, i) => (i % 3 === 2 ? -0.25 : 0.25) * (1 + (i % 997)),
    );
    const { total, partials } = await guardedSum(context, code, values);
    if (total === add(values)) continue;

    /** @param {number} group */
    const expected = (group) => add(values.subarray(group * LANES, (group + 1) * LANES));
    const group = partials.findIndex((partial, index) => partial !== expected(index));
    const culprit =
      group >= 0 && partials.length > 1
        ? ` Workgroup #${group} wrote ${float32(partials[group])}, where its values add up to ${expected(group)}.`
        : "";
    return (
      `Your edit gives a wrong sum. On ${counted(size, "test value")}, whose sum is exact in any order, ` +
      `it gave ${float32(total)} instead of ${add(values)}.${culprit}`
    );
  }
  return undefined;
}

/**
 * Every failure of the original rejects.
 * @param {GPUDevice} device
 * @param {string} code
 * @param {Float32Array} values
 * @returns {Promise<Outcome>}
 */
export async function runOriginal(device, code, values) {
  return { sum: await sumWith(new Context(device), code, values), edited: false, messages: [] };
}

/**
 * A mistake in an edit is part of its outcome. Losing the device or running out of memory rejects.
 * @param {GPUDevice} device
 * @param {string} code
 * @param {Float32Array} values
 * @returns {Promise<Outcome>}
 */
export async function runEdit(device, code, values) {
  const context = new Context(device);
  const messages = await context.checked(() => compilerMessages(device, code));
  const outcome = { edited: true, messages };
  if (messages.some(({ type }) => type === "error"))
    return { ...outcome, fault: "Your edit does not compile." };
  try {
    const fault = await findWrongSum(context, code);
    return { ...outcome, fault, sum: await guardedSum(context, code, values) };
  } catch (error) {
    if (error instanceof EndlessLoop) return { ...outcome, fault: error.message };
    if (!(error instanceof WarpfoldError && ["validation", "internal"].includes(error.code))) throw error;
    const { message } = /** @type {{message: string}} */ (error.cause);
    const fault =
      "Your edit compiles, but WebGPU refuses to run it. It must have a compute entry point named main, and use " +
      `both bindings and no others. WebGPU says:\n${message.trim()}`;
    return { ...outcome, fault };
  }
}
