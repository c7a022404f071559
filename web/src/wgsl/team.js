// How the threads of a team trade values: through workgroup memory, and by shuffles where there are subgroups.

import { THREADS } from "./tile.js";

/**
 * `trade(value, distance, thread, width)` gives the value of the thread `distance` away, a power of two. The
 * threads of an aligned run of that length must hold the same value, and each distance may be used once.
 * @param {string} type
 * @param {boolean} subgroups
 */
export const trade = (type, subgroups) => /* wgsl */ `
// A binary heap with the threads as its leaves. Each level has its own slots, so one barrier a level is enough.
var<workgroup> heap: array<${type}, ${2 * THREADS}>;

fn trade(value: ${type}, distance: u32, thread: u32, width: u32) -> ${type} {
  ${subgroups ? "if distance < width { return subgroupShuffleXor(value, distance); }" : ""}
  let node = (THREADS + thread) >> firstTrailingBit(distance);
  if (thread & (distance - 1u)) == 0u { heap[node] = value; }
  workgroupBarrier();
  return heap[node ^ 1u];
}
`;

const plainEntry = /* wgsl */ `
@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u,
        @builtin(local_invocation_index) thread: u32) {
  run(group.x, groups.x, thread, 1u);
}
`;

// WGSL does not say which invocations share a subgroup, so threads are numbered from their subgroup and lane.
// That needs every subgroup to be full, which a driver decides for each kernel. Where they are not, a width of 1
// sends every exchange through workgroup memory.
const subgroupEntry = /* wgsl */ `
@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u,
        @builtin(local_invocation_index) thread: u32, @builtin(num_subgroups) subgroups: u32,
        @builtin(subgroup_id) subgroup: u32, @builtin(subgroup_invocation_id) lane: u32,
        @builtin(subgroup_size) width: u32) {
  let full = subgroups * width == THREADS;
  run(group.x, groups.x, select(thread, subgroup * width + lane, full), select(1u, width, full));
}
`;

/**
 * A whole module, from code that defines `run(group, groups, thread, width)`. `width` is the subgroup's size.
 * @param {string} code
 * @param {boolean} subgroups
 */
export const kernel = (code, subgroups) =>
  subgroups ? `enable subgroups;\n${code}${subgroupEntry}` : `${code}${plainEntry}`;
