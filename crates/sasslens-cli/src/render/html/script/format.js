// Numbers in words.

const GROUPED = new Intl.NumberFormat("en-US");

/** @param {number} count */
export function grouped(count) {
  return GROUPED.format(count);
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun, plural = `${noun}s`) {
  return `${grouped(count)} ${count === 1 ? noun : plural}`;
}

/**
 * Nothing that is there is rounded to nothing.
 * @param {number} part
 * @param {number} whole
 */
export function percent(part, whole) {
  const share = (100 * part) / Math.max(whole, 1);
  return part > 0 && share < 1 ? "<1%" : `${rounded(share)}%`;
}

/**
 * Halves go to the even neighbour, as they do in the terminal.
 * @param {number} value
 */
export function rounded(value) {
  return value % 1 === 0.5 ? 2 * Math.round(value / 2) : Math.round(value);
}

/** @param {number} offset */
export function hex(offset) {
  return offset.toString(16).padStart(4, "0");
}

/** @param {Iterable<number>} numbers */
export function sum(numbers) {
  let total = 0;
  for (const each of numbers) total += each;
  return total;
}

/** @param {Stalls} stalls */
export function samplesIn(stalls) {
  return sum(Object.values(stalls));
}

/**
 * The first of the items with the highest score.
 * @template Item
 * @param {Iterable<Item>} items
 * @param {(item: Item) => number} score
 */
export function highest(items, score) {
  let [best, bestScore] = [/** @type {Item | null} */ (null), -Infinity];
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
