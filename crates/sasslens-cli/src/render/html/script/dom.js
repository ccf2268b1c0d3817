// Makes elements. Text only ever becomes text nodes.

/** Control characters, and those that reorder the text around them. */
const UNPRINTABLE = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;

/** @param {string} text */
export function printable(text) {
  return text.replace(UNPRINTABLE, "\ufffd");
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Partial<HTMLElementTagNameMap[Tag]>} properties A string is the class.
 * @param {Child[]} children
 */
export function h(tag, properties, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
  append(element, children);
  return element;
}

/**
 * Replaces an element's content. If that had the keyboard, the nearest control around it takes it over.
 * @template {HTMLElement} Parent
 * @param {Parent} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
  const hadFocus = parent.contains(document.activeElement);
  parent.replaceChildren();
  append(parent, children);
  const heir = hadFocus && parent.closest("[tabindex]");
  if (heir instanceof HTMLElement) heir.focus({ preventScroll: true });
  return parent;
}

/**
 * @param {HTMLElement} parent
 * @param {Child} child
 */
function append(parent, child) {
  if (Array.isArray(child)) child.forEach((each) => append(parent, each));
  else if (child instanceof Node) parent.append(child);
  else if (child || child === 0) parent.append(printable(String(child)));
}

/**
 * @param {string} className
 * @param {Child} label
 * @param {() => void} action
 */
export function button(className, label, action, title = "") {
  const onclick = (/** @type {Event} */ event) => {
    event.stopPropagation();
    action();
  };
  return h("button", { type: "button", className, title, onclick }, label);
}

/**
 * A number with a bar behind it.
 * @param {string} className
 * @param {Child} label
 * @param {number} fraction
 */
export function meter(className, label, fraction) {
  const element = h("span", `meter ${className}`, label);
  element.style.setProperty("--fill", `${Math.min(100, 100 * fraction) || 0}%`);
  return element;
}

/**
 * @param {"bad" | "notable" | "plain"} tone
 * @param {Child} label
 */
export function badge(tone, label) {
  return h("span", `badge ${tone}`, label);
}

/**
 * Text in which `backticks` mark a command.
 * @param {string} text
 */
export function prose(text) {
  return text
    .split(/`([^`]+)`/)
    .map((piece, position) => (position % 2 ? h("code", "quoted", piece) : piece));
}

export function unknown() {
  return h("span", { className: "faint", title: "unknown" }, "?");
}

/** @param {PageFigure | null} figure */
export function figureText(figure) {
  return figure ? figure.text : unknown();
}

/**
 * Runs the action for a key that was pressed alone.
 * @param {KeyboardEvent} event
 * @param {Record<string, () => void>} actions
 */
export function dispatchKey(event, actions) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
  if (!Object.hasOwn(actions, event.key)) return;
  event.preventDefault();
  actions[event.key]();
}
