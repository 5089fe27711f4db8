// Colours that can be read on each other.

export const ACCENT = "#3566d6";
const PALETTE = ["#d9534f", "#d9822b", "#2f9e62", "#1e9bb0", "#3566d6", "#8b5cd6", "#c94f9b"];

/** @param {string} colour As `#rrggbb`. */
function luminance(colour) {
  const channel = (/** @type {number} */ start) => (Number.parseInt(colour.slice(start, start + 2), 16) / 255) ** 2.2;
  return 0.2126 * channel(1) + 0.7152 * channel(3) + 0.0722 * channel(5);
}

/**
 * @param {string} one
 * @param {string} other
 */
export function contrast(one, other) {
  const [first, second] = [luminance(one) + 0.05, luminance(other) + 0.05];
  return Math.max(first / second, second / first);
}

/**
 * The colour that is wanted if it can be read on the ground, and otherwise black or white.
 * @param {string} ground
 * @param {string | null} wanted
 */
export function inkOn(ground, wanted = null) {
  if (wanted && contrast(wanted, ground) >= 4) return wanted;
  return contrast("#1b1f27", ground) > contrast("#ffffff", ground) ? "#1b1f27" : "#ffffff";
}

/**
 * One that is always the same for a name.
 * @param {string} name
 */
export function colourOf(name) {
  let hash = 0;
  for (const character of name) hash = (hash * 31 + (character.codePointAt(0) ?? 0)) % 9973;
  return PALETTE[hash % PALETTE.length] ?? ACCENT;
}
