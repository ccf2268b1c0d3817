// What the part of the address after # means: #kernel=NAME&arch=sm_90&tab=calls&line=mesh.cu:18&at=0x04f0

/** @param {Record<string, string | null | undefined>} parts */
export function link(parts) {
  const encode = (/** @type {string} */ text) => encodeURIComponent(text).replaceAll("%3A", ":");
  const given = Object.entries(parts).flatMap(([key, value]) => (value ? [`${key}=${encode(value)}`] : []));
  return `#${given.join("&")}`;
}

/**
 * @param {Row} row
 * @param {Record<string, string | null | undefined>} parts
 */
export function kernelLink(row, parts = {}) {
  return link({ kernel: row.name, arch: row.arch, ...parts });
}

export function currentLink() {
  return new URLSearchParams(location.hash.slice(1));
}

/**
 * The row that a link names, by any of its names; -1 if there is none.
 * @param {Row[]} rows
 * @param {URLSearchParams} parts
 */
export function linkedRow(rows, parts) {
  const [name, arch] = [parts.get("kernel"), parts.get("arch")];
  const by = (/** @type {"name" | "fullName" | "symbol"} */ key) =>
    rows.findIndex((row) => row[key] === name && (!arch || row.arch === arch));
  return [by("name"), by("symbol"), by("fullName")].find((position) => position >= 0) ?? -1;
}
