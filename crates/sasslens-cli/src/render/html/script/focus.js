// What is picked in one function. Every view follows it, and none knows another.

export class Focus {
  /** @type {number | null} The instruction. */
  index = null;
  /** @type {number | null} The source line. */
  line = null;
  /** @type {number[]} The instructions of the line or function that was picked, in order. */
  marked = [];
  /** Whether the line was picked, rather than reached through the instruction. */
  isLine = false;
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

  /** @param {number} index */
  pickInstruction(index) {
    const line = this.#kernel.code.line[index];
    this.#set(
      index,
      line,
      this.#kernel.instructionsOf((each) => each === line),
      false,
    );
  }

  /**
   * @param {number} line
   * @param {number | null} index One of its instructions. By default the one with the most live registers.
   */
  pickLine(line, index = null) {
    const marked = this.#kernel.instructionsOf((each) => each === line);
    this.#set(index ?? this.#kernel.busiest(marked), line, marked, true);
  }

  /** @param {number} body */
  pickBody(body) {
    const { lines } = this.#kernel.details;
    const marked = this.#kernel.instructionsOf((line) => lines[line].body === body);
    const index = this.#kernel.busiest(marked);
    const stack = this.#kernel.stack(index === null ? null : this.#kernel.code.line[index]);
    this.#set(index, stack.find((line) => lines[line].body === body) ?? null, marked, true);
  }

  /**
   * Goes to the next or the previous of the marked instructions.
   * @param {1 | -1} direction
   */
  stepMarked(direction) {
    const { marked, index } = this;
    if (index === null || marked.length === 0) return;
    this.#set(
      marked.at((marked.indexOf(index) + direction) % marked.length) ?? index,
      this.line,
      marked,
      this.isLine,
    );
  }

  /**
   * @param {number | null} index
   * @param {number | null} line
   * @param {number[]} marked
   * @param {boolean} isLine
   */
  #set(index, line, marked, isLine) {
    Object.assign(this, { index, line, marked, isLine });
    this.#listeners.forEach((listener) => listener());
  }
}
