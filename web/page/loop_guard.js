// WebGPU cannot cancel a dispatch, and one that never ends can freeze the whole browser. So before an edited shader
// runs, each of its loops gets a limit.

export const MOST_ITERATIONS = 4096;
/** Of a u32 in group 0, which receives the line of a loop that reached the limit. */
export const GUARD_BINDING = 99;

/** A line comment, or a block comment with no other nested in it. */
const COMMENT = /\/\/.*|\/\*(?:(?!\/\*)[\s\S])*?\*\//g;
const HEADER = /\b(fn|for|while|loop)\b[^{]*\{/g;
const RESULT_OR_BRACE = /(?<!-)->([^{]+)|[{}]/g;

/**
 * Every line keeps its number.
 * @param {string} code
 * @returns {string}
 */
function withoutComments(code) {
  const stripped = code.replace(COMMENT, (comment) => comment.replace(/.+/g, " "));
  return stripped === code ? code : withoutComments(stripped);
}

/**
 * A loop that could end only by returning can now reach the end of its function, which must return there too.
 * @param {string} code
 */
function withFinalReturns(code) {
  let depth = 0;
  /** @type {string | undefined} */
  let resultType;
  return code.replace(RESULT_OR_BRACE, (token, type) => {
    if (type) resultType = type.trim();
    if (token === "{") depth++;
    if (token !== "}" || --depth > 0 || !resultType) return token;
    const ending = `return ${resultType}(); }`;
    resultType = undefined;
    return ending;
  });
}

/** @param {string} code WGSL that compiles. */
export function guardLoops(code) {
  const bare = withFinalReturns(withoutComments(code));
  // Each loop has a counter of its own, which is as uniform as the loop, so a barrier in it stays valid. They start
  // with the function, or else nested loops would multiply their limits.
  const counters = [...bare.matchAll(HEADER)]
    .filter(([, keyword]) => keyword !== "fn")
    .map(({ index }) => `var guard_count_${index} = 0u;`);
  const guarded = bare.replace(HEADER, (header, keyword, offset) => {
    // Taking the address keeps the binding in the pipeline's layout even if there is no loop.
    if (keyword === "fn") return `${header} _ = &guard_line; ${counters.join(" ")}`;
    const count = `guard_count_${offset}`;
    const line = bare.slice(0, offset).split("\n").length;
    return `${header} ${count}++; if ${count} > ${MOST_ITERATIONS}u { guard_line = ${line}u; break; }`;
  });
  return `${guarded}\n@group(0) @binding(${GUARD_BINDING}) var<storage, read_write> guard_line: u32;`;
}
