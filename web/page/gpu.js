// The library's sums on the GPU. Nothing that the page shows as the GPU's has a fallback.

import { Context } from "../src/device.js";
import { TILE } from "../src/wgsl/tile.js";

/** @import { Warpfold } from "../src/index.js" */
/** @typedef {{total: number, partials: Float32Array, width: number}} Sum `width` values make a partial sum. */
/** @typedef {{destroy(): void}[]} Resources */

const BATCH_MS = 40;
const MOST_CALLS = 1024;

/**
 * Seconds a call, from the first batch of calls that is long enough to time.
 * @param {Context} context
 * @param {(encoder: GPUCommandEncoder) => void} record
 */
async function time(context, record) {
  for (let calls = 1; ; calls *= 4) {
    const elapsed = await context.checked(async () => {
      const encoder = context.device.createCommandEncoder();
      for (let call = 0; call < calls; call++) record(encoder);
      const commands = encoder.finish();
      const start = performance.now();
      context.device.queue.submit([commands]);
      await context.device.queue.onSubmittedWorkDone();
      return performance.now() - start;
    });
    if (elapsed >= BATCH_MS || calls >= MOST_CALLS) return elapsed / 1000 / calls;
  }
}

/**
 * Uploads the values for `work`, and then destroys them and the resources that it added.
 * @template T
 * @param {Context} context
 * @param {Float32Array | Uint32Array} values
 * @param {(buffer: GPUBuffer, resources: Resources) => Promise<T>} work
 */
export async function withValues(context, values, work) {
  /** @type {Resources} */
  const resources = [];
  try {
    const buffer = await context.checked(() => {
      const usage = GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC | GPUBufferUsage.COPY_DST;
      const created = context.device.createBuffer({ size: values.byteLength, usage });
      resources.push(created);
      context.device.queue.writeBuffer(created, 0, values);
      return created;
    });
    return await work(buffer, resources);
  } finally {
    for (const resource of resources) resource.destroy();
  }
}

/**
 * A workgroup of the library folds one tile, and a tile taken as a row gives the same bits.
 * @param {Warpfold} gpu
 * @param {GPUBuffer} buffer
 */
async function tileSums(gpu, buffer) {
  const count = buffer.size / 4;
  const rows = Math.floor(count / TILE);
  const partials = new Float32Array(Math.ceil(count / TILE));
  partials.set(await gpu.sum({ buffer, dtype: "f32", length: rows * TILE }, { rows }));
  if (rows < partials.length)
    partials[rows] = await gpu.sum({ buffer, dtype: "f32", offset: 4 * rows * TILE });
  return partials;
}

/**
 * @param {Warpfold} gpu
 * @param {Float32Array} values
 */
export function librarySums(gpu, values) {
  const context = new Context(gpu.device);
  return withValues(context, values, async (buffer, resources) => {
    const task = await gpu.prepare("sum", { buffer, dtype: "f32" });
    resources.push(task);
    await task.run();
    const total = Number(await task.read());
    return {
      seconds: await time(context, (encoder) => task.record(encoder)),
      library: { total, partials: await tileSums(gpu, buffer), width: TILE },
      exact: await gpu.sum({ buffer, dtype: "f32" }, { exact: true }),
    };
  });
}
