// What is picked in one function. Every view follows it, and none knows another.

export class Focus {
  /** @type {"instruction" | "line" | "function"} What the reader picked. The fields below follow from that. */
  scope = "instruction";
  /** @type {number | null} The instruction. */
  index = null;
  /** @type {number | null} The source line. */
  line = null;
  /** @type {number | null} The inlined or called function, if one was picked. */
  node = null;
  /** @type {number[]} The instructions of the line or function, in order. */
  marked = [];
  /** @type {(() => void)[]} */
  #listeners = [];
  #kernel;

  /** @param {import("./kernel.js").Kernel} kernel */
  constructor(kernel) {
    this.#kernel = kernel;
  }

  /** @param {() => void} listener */
  follow(listener) {
    this.#listeners.push(listener);
  }

  /** The samples of just what was picked. Null if it has none. */
  stalls() {
    const { nodes, lines, code } = this.#kernel;
    if (this.node !== null) return nodes[this.node].total.stalls;
    if (this.scope === "line" && this.line !== null) return lines[this.line].figures.stalls;
    return this.index === null ? null : (code.stalls?.[this.index] ?? null);
  }

  /** @param {number} index */
  pickInstruction(index) {
    const line = this.#kernel.lineAt[index];
    this.#set({
      scope: "instruction",
      index,
      line,
      node: null,
      marked: this.#kernel.instructionsOfLine(line),
    });
  }

  /**
   * @param {number} line
   * @param {number | null} index One of its instructions. By default the one with the most live registers.
   */
  pickLine(line, index = null) {
    const marked = this.#kernel.instructionsOfLine(line);
    this.#set({ scope: "line", index: index ?? this.#kernel.busiest(marked), line, node: null, marked });
  }

  /**
   * @param {number} node
   * @param {number | null} index One of its instructions.
   */
  pickFunction(node, index = null) {
    const { instruction, line } = this.#kernel.nodes[node];
    const marked = this.#kernel.instructionsOfNode(node);
    this.#set({ scope: "function", index: index ?? instruction, line, node, marked });
  }

  /**
   * Goes to the next or the previous of the marked instructions.
   * @param {1 | -1} direction
   */
  stepMarked(direction) {
    const { marked, index } = this;
    if (index === null || marked.length === 0) return;
    this.#set({ index: marked.at((marked.indexOf(index) + direction) % marked.length) ?? index });
  }

  /** @param {Partial<Focus>} changes */
  #set(changes) {
    Object.assign(this, changes);
    for (const listener of this.#listeners) listener();
  }
}
