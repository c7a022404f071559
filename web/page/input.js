// Where the values come from: a generator, or the user's file.

import { messageOf } from "../src/error.js";
import { whole } from "./format.js";
import { MAGIC, readNpy } from "./npy.js";

/** @typedef {{values: Float32Array, name: string, note: string}} Input */

/** 256 MiB, which every WebGPU device allows in a buffer. */
export const MOST_VALUES = 2 ** 26;
const MOST_FILE_BYTES = 8 * MOST_VALUES + 2 ** 16;
const DECIMAL = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;

/** @param {number} count */
function allocate(count) {
  if (count === 0) throw new Error("it holds no values");
  if (count > MOST_VALUES) throw new Error(`it holds over ${whole(MOST_VALUES)} values, this page's limit`);
  return new Float32Array(count);
}

/**
 * The same values for the same arguments, on every machine.
 * @param {number} count
 * @param {string} kind
 * @param {number} draw Each gives other values.
 * @returns {Input}
 */
export function generate(count, kind, draw = 0) {
  let state = 2463534242 ^ Math.imul(draw, 0x9e3779b9);
  const random = () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 8) / 2 ** 24;
  };
  const values = allocate(count);
  for (let i = 0; i < count; i++) values[i] = random();
  if (kind === "uniform") return { values, name: "Random values", note: "between 0 and 1" };

  for (let i = 0; 2 * i + 1 < count; i += 3) {
    values[i] *= 1e7;
    values[count - 1 - i] = -values[i];
  }
  return { values, name: "Random values", note: "with huge ones that cancel" };
}

/** @param {string} word */
function parseNumber(word) {
  if (DECIMAL.test(word)) return Number(word);
  if (/^[+-]?inf(inity)?$/i.test(word)) return word[0] === "-" ? -Infinity : Infinity;
  return /^[+-]?nan$/i.test(word) ? NaN : undefined;
}

/**
 * Numbers between spaces, commas or semicolons. `#` starts a comment.
 * @param {string} text
 */
function readText(text) {
  const numbers = [];
  for (const { 0: word, index } of text.matchAll(/#.*|[^\s,;#]+/g)) {
    if (word[0] === "#") continue;
    const number = parseNumber(word);
    if (number === undefined) {
      const line = text.slice(0, index).split("\n").length;
      throw new Error(`line ${line} has ${JSON.stringify(word.slice(0, 40))}, which is not a number`);
    }
    if (numbers.push(number) > MOST_VALUES) break;
  }
  const values = allocate(numbers.length);
  values.set(numbers);
  return { values, note: "text, as float32" };
}

/**
 * @param {File} file
 * @returns {Promise<Input>}
 */
export async function readFile(file) {
  try {
    if (file.size > MOST_FILE_BYTES) throw new Error("it is over 512 MiB, this page's limit");
    const bytes = await file.arrayBuffer();
    const start = new Uint8Array(bytes);
    const isNpy = MAGIC.every((byte, i) => start[i] === byte);
    return {
      name: file.name,
      ...(isNpy ? readNpy(bytes, allocate) : readText(new TextDecoder().decode(bytes))),
    };
  } catch (cause) {
    throw new Error(`${file.name} cannot be summed: ${messageOf(cause)}.`, { cause });
  }
}
