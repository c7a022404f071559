// The host's side of workgroup_sum.wgsl: one pass after another, until one value is left.

export const LANES = 64;

/** The most values in a dispatch: within the default limits on workgroups and bindings, and well aligned. */
const VALUES_AT_ONCE = 32768 * LANES;

export async function loadShader() {
  const response = await fetch(new URL("workgroup_sum.wgsl", import.meta.url));
  if (!response.ok) throw new Error(`workgroup_sum.wgsl could not be loaded: ${response.statusText}`);
  return response.text();
}

/**
 * @param {GPUDevice} device
 * @param {GPUComputePipeline} pipeline
 * @param {GPUBuffer} values All of it is summed.
 * @param {GPUBindGroupEntry[]} moreEntries For a variant of the shader that has further bindings.
 * @returns {{levels: GPUBuffer[], record: (encoder: GPUCommandEncoder) => void}} `levels` are each pass's
 *   partial sums, for the caller to destroy. The last holds the total.
 */
export function prepareSum(device, pipeline, values, moreEntries = []) {
  /** @type {GPUBuffer[]} */
  const levels = [];
  /** @type {{group: GPUBindGroup, workgroups: number}[]} */
  const dispatches = [];
  let input = values;
  do {
    const count = input.size / 4;
    const usage = GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC;
    const output = device.createBuffer({ size: 4 * Math.ceil(count / LANES), usage });
    for (let first = 0; first < count; first += VALUES_AT_ONCE) {
      const taken = Math.min(VALUES_AT_ONCE, count - first);
      const workgroups = Math.ceil(taken / LANES);
      const entries = [
        { binding: 0, resource: { buffer: input, offset: 4 * first, size: 4 * taken } },
        { binding: 1, resource: { buffer: output, offset: (4 * first) / LANES, size: 4 * workgroups } },
        ...moreEntries,
      ];
      dispatches.push({
        group: device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }),
        workgroups,
      });
    }
    levels.push(output);
    input = output;
  } while (input.size > 4);

  /** @param {GPUCommandEncoder} encoder */
  function record(encoder) {
    const pass = encoder.beginComputePass();
    pass.setPipeline(pipeline);
    for (const { group, workgroups } of dispatches) {
      pass.setBindGroup(0, group);
      pass.dispatchWorkgroups(workgroups);
    }
    pass.end();
  }
  return { levels, record };
}
