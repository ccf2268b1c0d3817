// Small helpers for numbers and words. Shares, times and other figures arrive already formatted.

/**
 * Such as `1 row` or `3 rows`.
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} offset */
export function hex(offset) {
  return offset.toString(16).padStart(4, "0");
}

/** @param {number[]} numbers */
export function sum(numbers) {
  return numbers.reduce((total, each) => total + each, 0);
}

/**
 * The first of the items with the highest score.
 * @template Item
 * @param {Iterable<Item>} items
 * @param {(item: Item) => number} score
 */
export function highest(items, score) {
  /** @type {Item | null} */
  let best = null;
  let bestScore = -Infinity;
  for (const item of items) {
    const own = score(item);
    if (own > bestScore) [best, bestScore] = [item, own];
  }
  return best;
}

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
export function clamp(value, least, most) {
  return Math.max(least, Math.min(most, value));
}

/** @param {string} word */
export function shellWord(word) {
  return /^[\w.,=/-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
