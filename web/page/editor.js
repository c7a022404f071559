// The teaching shader's text, and what became of the last edit that was run.

import { loadShader } from "../ladder/workgroup_sum.js";
import { byId, html } from "./dom.js";
import { runEdit, runOriginal } from "./teaching.js";

const text = /** @type {HTMLTextAreaElement} */ (byId("shader"));

function numberLines() {
  text.rows = text.value.split("\n").length;
  const numbers = Array.from({ length: text.rows }, (_, i) => html("div", {}, String(i + 1)));
  byId("line-numbers").replaceChildren(...numbers);
}

/**
 * A message that selects the text that it is about.
 * @param {GPUCompilationMessage} message
 */
function messageItem({ type, message, lineNum, linePos, offset, length }) {
  const place = lineNum > 0 ? `Line ${lineNum}, column ${linePos}: ` : "";
  const button = html("button", { type: "button" }, `${place}${type}: ${message}`);
  button.addEventListener("click", () => {
    text.setSelectionRange(offset, offset + length);
    text.focus({ preventScroll: true });
    byId("line-numbers").children[lineNum - 1]?.scrollIntoView({ block: "center" });
  });
  return html("li", {}, button);
}

/**
 * @param {"pass" | "fail" | "note"} style
 * @param {string} verdict
 * @param {readonly GPUCompilationMessage[]} messages
 */
function say(style, verdict, messages = []) {
  byId("edit-verdict").className = style;
  byId("edit-verdict").textContent = verdict;
  byId("compiler-messages").replaceChildren(...messages.map(messageItem));
}

export class Editor {
  /** @type {string | undefined} */
  #original;
  /** @type {string | undefined} The edit that was last run, which each new input uses too. */
  #edit;

  /** @param {() => void} rerun Called when another shader has been chosen. */
  constructor(rerun) {
    text.addEventListener("input", numberLines);
    const apply = () => {
      this.#edit = text.value === this.#original ? undefined : text.value;
      say("note", ""); // The run may fail before it reaches the shader.
      rerun();
    };
    byId("run-shader").addEventListener("click", apply);
    byId("reset-shader").addEventListener("click", () => {
      this.#showOriginal();
      apply();
    });
  }

  #showOriginal() {
    text.value = this.#original ?? "";
    numberLines();
  }

  /**
   * Sums the values with the shader in use, and shows how that went.
   * @param {GPUDevice} device
   * @param {Float32Array} values
   */
  async run(device, values) {
    if (this.#original === undefined) {
      this.#original = await loadShader();
      this.#showOriginal();
      byId("editor").hidden = false;
    }
    const edit = this.#edit;
    if (edit === undefined) {
      say("note", "The results are those of the original shader.");
      return runOriginal(device, this.#original, values);
    }
    say("note", "Running your edit…");
    try {
      const outcome = await runEdit(device, edit, values);
      if (outcome.fault) say("fail", `✗ ${outcome.fault}`, outcome.messages);
      else
        say(
          "pass",
          "✓ Your edit sums the test values exactly. Its error on your input is under Results.",
          outcome.messages,
        );
      return outcome;
    } catch (error) {
      // Otherwise every later run would fail in the same way.
      if (this.#edit === edit) this.#edit = undefined;
      say(
        "fail",
        "✗ The GPU failed while it ran your edit. Your text is kept, but the page uses the original until you press Run.",
      );
      throw error;
    }
  }
}
