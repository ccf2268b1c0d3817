// Reads the data that the page carries.

/** @param {string} id */
function embedded(id) {
  return document.getElementById(id)?.textContent ?? "";
}

/** @param {string} id */
function unpack(id) {
  const text = atob(embedded(id));
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Response(new Response(bytes).body?.pipeThrough(new DecompressionStream("deflate"))).json();
}

/** @returns {Promise<PageOverview>} */
export function readOverview() {
  return unpack("overview");
}

/**
 * @param {number} row
 * @returns {Promise<PageDetails>}
 */
export function readDetails(row) {
  return unpack(`details-${row}`);
}

/** @returns {Sources} */
export function readSources() {
  /** @type {PageSourceFile[]} */
  const files = JSON.parse(embedded("sources"));
  return new Map(files.map(({ path, lines }) => [path, new Map(lines.map((line) => [line[0], line]))]));
}
