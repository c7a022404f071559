// Ties the controls to a run, and keeps a working device.

import { messageOf } from "../src/error.js";
import { Warpfold, WarpfoldError } from "../src/index.js";
import { showChart } from "./chart.js";
import { cpuSums } from "./cpu.js";
import { byId, onChoice, press } from "./dom.js";
import { Editor } from "./editor.js";
import { counted } from "./format.js";
import { librarySums } from "./gpu.js";
import { generate, MOST_VALUES, readFile } from "./input.js";
import { showFacts, showResults } from "./results.js";
import { Workgroups } from "./workgroups.js";

/** @import { Input } from "./input.js" */
/** @import { CpuSums, LibrarySums } from "./results.js" */
/** @typedef {() => Input | Promise<Input>} Source */
/** @typedef {{gpu: Warpfold, values: Float32Array, cpu: CpuSums, sums: LibrarySums}} Run */

const form = /** @type {HTMLFormElement} */ (byId("size-form"));
const size = /** @type {HTMLInputElement} */ (byId("size"));
const kind = /** @type {HTMLSelectElement} */ (byId("kind"));
const picker = /** @type {HTMLInputElement} */ (byId("file"));
const workgroups = new Workgroups();
const editor = new Editor(() => enqueue(() => (shown ? runTeaching(shown) : run(wanted))));

/** @type {Warpfold | undefined} */
let current;
/** @type {Source} The latest that was asked for. */
let wanted;
/** @type {Run | undefined} */
let shown;
let queue = Promise.resolve();
let waiting = 0;

async function connect() {
  if (current) return current;
  const gpu = await Warpfold.create();
  gpu.lost.then((error) => {
    current = undefined;
    showFailure(error);
  });
  current = gpu;
  return gpu;
}

/** @param {unknown} error */
function showFailure(error) {
  hideReport();
  byId("failure-message").textContent = messageOf(error);
  byId("retry").hidden = !(error instanceof WarpfoldError);
  byId("failure").hidden = false;
}

function hideReport() {
  shown = undefined;
  byId("report").hidden = true;
  workgroups.show(undefined);
}

/**
 * Completes the report with the teaching shader's sum. An edit repeats only this.
 * @param {Run} rest
 */
async function runTeaching(rest) {
  const { gpu, values, cpu, sums } = rest;
  const teaching = await editor.run(gpu.device, values);
  showResults(cpu, sums, teaching);
  byId("report").hidden = false;
  workgroups.show({ values, library: sums.library, teaching: teaching.sum, edited: teaching.edited });
  shown = rest;
}

/** @param {Source} source */
async function run(source) {
  byId("failure").hidden = true;
  hideReport();
  const input = await source();
  byId("status").textContent = `Summing ${counted(input.values.length, "value")}…`;
  const gpu = await connect();
  const sums = await librarySums(gpu, input.values);
  showFacts(input, gpu, sums.seconds);
  await runTeaching({ gpu, values: input.values, cpu: cpuSums(input.values), sums });
}

/**
 * Jobs go one at a time.
 * @param {() => Promise<void>} job
 */
function enqueue(job) {
  waiting++;
  byId("main").ariaBusy = "true";
  queue = queue.then(async () => {
    await job().catch(showFailure);
    byId("status").textContent = "";
    byId("main").ariaBusy = String(--waiting > 0);
  });
}

/**
 * A run that was overtaken while it waited is dropped.
 * @param {Source} source
 */
function request(source) {
  const mine = () => source();
  wanted = mine;
  enqueue(async () => {
    if (wanted === mine) await run(mine);
  });
}

/** @param {File | undefined} file */
function requestFile(file) {
  if (!file) return;
  press("presets", "");
  request(() => readFile(file));
}

size.max = String(MOST_VALUES);
form.addEventListener("submit", (event) => {
  event.preventDefault();
  const [count, chosen] = [size.valueAsNumber, kind.value];
  press("presets", String(count));
  request(() => generate(count, chosen));
});
onChoice("presets", (count) => {
  size.value = count;
  form.requestSubmit();
});
kind.addEventListener("change", () => {
  showChart(kind.value);
  form.requestSubmit();
});
byId("retry").addEventListener("click", () => request(wanted));

picker.addEventListener("change", () => {
  requestFile(picker.files?.[0]);
  picker.value = ""; // So that the same file can be chosen again.
});
addEventListener("dragover", (event) => {
  event.preventDefault();
  byId("drop").classList.add("dragging");
});
addEventListener("dragleave", () => byId("drop").classList.remove("dragging"));
addEventListener("drop", (event) => {
  event.preventDefault();
  byId("drop").classList.remove("dragging");
  requestFile(event.dataTransfer?.files[0]);
});

showChart(kind.value);
form.requestSubmit();
