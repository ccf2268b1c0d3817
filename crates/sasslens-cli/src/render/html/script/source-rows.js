// Lays the tree of bodies and lines out as rows, as far as it is expanded.

/** From this depth on, the guides alone no longer tell which function a line is in. */
const DEEP = 2;

/**
 * @typedef {{depth: number} & (
 *   | {kind: "title" | "return", body: number}
 *   | {kind: "text", body: number, number: number, line: number | null}
 *   | {kind: "note", note: PageNote, body: number, number: number}
 *   | {kind: "gap" | "space" | "unplaced"}
 * )} SourceRow
 */

/**
 * @param {import("./kernel.js").Kernel} kernel
 * @param {(line: number) => boolean} isOpen
 * @param {Sources | null} sources
 */
export function sourceRows(kernel, isOpen, sources) {
  const { bodies, lines } = kernel;
  /** @type {SourceRow[]} */
  const rows = [];

  /**
   * @param {number} body
   * @param {number} depth
   */
  function addBody(body, depth) {
    const byNumber = new Map(kernel.linesOf.get(body)?.map((line) => [lines[line].number, line]));
    rows.push({ kind: "title", body, depth });
    for (const [run, [first, last]] of bodies[body].extent.entries()) {
      if (run > 0 && sources?.has(bodies[body].path)) rows.push({ kind: "gap", depth });
      for (let number = first; number <= last; number++) {
        const line = byNumber.get(number) ?? null;
        rows.push({ kind: "text", body, number, line, depth });
        if (line === null) continue;
        const inlined = (isOpen(line) && kernel.bodiesAt.get(line)) || [];
        const notes = inlined.length > 0 ? lines[line].notesWhenOpen : lines[line].notes;
        for (const note of notes) rows.push({ kind: "note", note, body, number, depth });
        for (const inner of inlined) addBody(inner, depth + 1);
        if (inlined.length > 0 && depth >= DEEP && number < last) rows.push({ kind: "return", body, depth });
      }
    }
  }

  const outermost = kernel.bodiesAt.get(null) ?? [];
  const own = outermost.filter((body) => !bodies[body].isLauncher);
  const launchers = outermost.filter((body) => bodies[body].isLauncher);
  for (const body of [...own, ...launchers]) {
    addBody(body, 0);
    rows.push({ kind: "space", depth: 0 });
  }
  if (kernel.unplaced.instructions > 0 || kernel.unplaced.stalls) rows.push({ kind: "unplaced", depth: 0 });
  return rows;
}
