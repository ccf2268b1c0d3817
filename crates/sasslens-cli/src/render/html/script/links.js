// What the part of the address after # means: #kernel=NAME&arch=sm_90&cubin=3fa94c01&line=mesh.cu:18&at=0x04f0
//
// A link names a kernel by what it is and never by its place in the table, so it works on any page that has it.

/** @typedef {Record<string, string | null | undefined | false>} LinkParts Empty parts are left out. */

/** @param {LinkParts} parts */
export function link(parts) {
  const encode = (/** @type {string} */ text) => encodeURIComponent(text).replaceAll("%3A", ":");
  const given = Object.entries(parts).flatMap(([key, value]) => (value ? [`${key}=${encode(value)}`] : []));
  return `#${given.join("&")}`;
}

/**
 * @param {PageRow} row
 * @param {LinkParts} parts
 */
export function kernelLink(row, parts = {}) {
  const kernel = row.isNameShared ? row.symbol : row.fullName;
  return link({ kernel, arch: row.arch, cubin: row.cubin, ...parts });
}

export function partsOf(hash = location.hash) {
  return new URLSearchParams(hash.slice(1));
}

/**
 * The rows that a link may mean. Its cubin only chooses between namesakes, since it changes with every build.
 * @param {PageRow[]} rows
 * @param {URLSearchParams} parts
 */
export function linkedRows(rows, parts) {
  const [name, arch, cubin] = [parts.get("kernel"), parts.get("arch"), parts.get("cubin")];
  for (const key of /** @type {const} */ (["symbol", "fullName", "name"])) {
    const named = rows.filter((row) => row[key] === name && (!arch || row.arch === arch));
    const exact = named.filter((row) => row.cubin === cubin);
    if (named.length > 0) return exact.length > 0 ? exact : named;
  }
  return [];
}
