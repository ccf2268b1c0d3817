// Keeps the address and the browser's history in step with the view, so that Back and reload return to it.

/** Browsers refuse to have their history changed at the rate of a held key. */
const SAVE_INTERVAL_MS = 100;

/**
 * @typedef {object} Bookmark
 * @property {string} link What is worth sending to someone else.
 * @property {unknown} state What matters only to this reader, such as how far a list is scrolled.
 */

export class Router {
  #follow;
  #bookmark;
  /** The address that the view shows. Null while the view is on its way. @type {string | null} */
  #shown = null;
  #isThrottled = false;
  #isStale = false;

  /**
   * @param {() => void} follow Shows what the address names, and then calls `arrived`.
   * @param {() => Bookmark} bookmark
   */
  constructor(follow, bookmark) {
    this.#bookmark = bookmark;
    this.#follow = () => {
      this.#shown = null;
      follow();
    };
    addEventListener("popstate", this.#follow);
    addEventListener("beforeunload", () => this.#save());
    addEventListener("scroll", () => this.changed(), { capture: true, passive: true });
    addEventListener("click", (event) => this.#onClick(event));
  }

  get isLoading() {
    return this.#shown === null;
  }

  /** @param {string} link */
  go(link) {
    this.#save();
    if (link !== location.hash) history.pushState(null, "", link);
    this.#follow();
  }

  arrived() {
    this.#shown = location.hash;
    this.changed();
  }

  /** Saves the view as soon as it has settled, and then at most once in each interval. */
  changed() {
    this.#isStale = true;
    if (this.#isThrottled) return;
    this.#isThrottled = true;
    queueMicrotask(() => this.#save());
    setTimeout(() => {
      this.#isThrottled = false;
      if (this.#isStale) this.changed();
    }, SAVE_INTERVAL_MS);
  }

  #save() {
    const isStillShown = location.hash === this.#shown;
    this.#isStale = false;
    if (!isStillShown) return;
    const { link, state } = this.#bookmark();
    history.replaceState(state, "", link);
    this.#shown = location.hash;
  }

  /** @param {MouseEvent} event */
  #onClick(event) {
    const anchor = event.target instanceof Element && event.target.closest("a");
    if (!anchor || !isPlainClick(event)) return;
    event.preventDefault();
    this.go(anchor.hash);
  }
}

/**
 * With a modifier, a click on a link opens another tab or window, and must leave this one alone.
 * @param {MouseEvent} event
 */
export function isPlainClick({ ctrlKey, metaKey, shiftKey, altKey }) {
  return !(ctrlKey || metaKey || shiftKey || altKey);
}

/** @typedef {Record<string, [left: number, top: number]>} ScrollPositions */

/** @param {HTMLElement} main */
function scrollers(main) {
  return [main, ...main.querySelectorAll(".list, .inspector, [role=tabpanel]")];
}

/**
 * @param {HTMLElement} main
 * @returns {ScrollPositions} By each part's label.
 */
export function scrollPositions(main) {
  return Object.fromEntries(
    scrollers(main).map((each) => [each.ariaLabel, [each.scrollLeft, each.scrollTop]]),
  );
}

/**
 * @param {HTMLElement} main
 * @param {ScrollPositions} positions
 */
export function restoreScrollPositions(main, positions) {
  for (const each of scrollers(main)) {
    const position = positions[String(each.ariaLabel)];
    if (position) each.scrollTo(...position);
  }
}
