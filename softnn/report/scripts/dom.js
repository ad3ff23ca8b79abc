export const byId = (id) => document.getElementById(id);

/** Users' words only ever become text nodes. */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

export const count = (number) => number.toLocaleString("en");

export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

/** As `percent` in figures.py. */
export function percent(share) {
  const hasDecimal = (share > 0 && share < 0.0995) || (share >= 0.995 && share < 1 - 1e-9);
  return hasDecimal
    ? `${(Math.floor(1000 * share + 0.5 + 1e-6) / 10).toFixed(1)}%`
    : `${Math.floor(100 * share + 0.5 + 1e-7)}%`;
}
