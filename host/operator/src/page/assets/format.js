// Turns values into words and small elements. A string only ever becomes a text node, so no name can be markup.

/** @typedef {Node | string | false | null | undefined} Content What is false or missing is left out. */

/** @type {(tag: string, attributes: Record<string, string>, ...children: Content[]) => HTMLElement} */
export function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  for (const child of children) {
    if (child) made.append(child);
  }
  return made;
}

/** @param {Content[]} children */
export const line = (...children) => element("p", {}, ...children);

/** @param {Content[]} children */
export const note = (...children) => element("p", { class: "note" }, ...children);

/** @type {(kind: Tenon.Kind, name: string) => HTMLElement} */
export function link(kind, name) {
  const path = name.split("/").map(encodeURIComponent).join("/");
  return element("a", { href: `#${kind}/${path}`, "data-key": `${kind}/${path}` }, name);
}

/** @type {Record<string, string>} */
const TONES = {
  Ready: "good",
  Held: "slow",
  Paused: "slow",
  NotReady: "bad",
  Stopped: "bad",
  Warning: "bad",
};

/** @param {string} state */
export const badge = (state) => element("span", { class: `badge ${TONES[state] ?? ""}` }, state);

/** @param {number} share */
export function bar(share) {
  const filled = element("span", {});
  filled.style.width = percent(Math.min(share, 1));
  return element("span", {}, element("span", { class: "bar" }, filled), percent(share));
}

const WHOLE = new Intl.NumberFormat("en-US");
const CENTS = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD" });
const MILLS = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD", minimumFractionDigits: 3 });
const MOMENT = new Intl.DateTimeFormat("en-GB", {
  day: "numeric",
  month: "short",
  year: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  timeZoneName: "short",
});

/** @param {number} count */
export const whole = (count) => WHOLE.format(count);

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} share */
export const percent = (share) => `${Math.round(share * 100)}%`;

/**
 * A small node costs a few cents an hour, so small amounts get a third digit.
 * @param {Tenon.Maybe<number>} amount
 */
export function dollars(amount) {
  if (typeof amount !== "number") return "–";
  return (amount !== 0 && Math.abs(amount) < 1 ? MILLS : CENTS).format(amount);
}

/** @type {(cost: number, ideal: Tenon.Maybe<number>) => string} */
export function againstIdeal(cost, ideal) {
  if (typeof ideal !== "number") return "–";
  if (ideal === 0) return cost === 0 ? "level" : "all above";
  const excess = cost / ideal - 1;
  if (Math.abs(excess) < 0.005) return "level";
  return `${percent(Math.abs(excess))} ${excess > 0 ? "above" : "below"}`;
}

/** @param {string} time */
export const moment = (time) => MOMENT.format(new Date(time));

/** @type {(from: string, to: string) => string} */
export function span(from, to) {
  const seconds = Math.max(0, Math.floor((Date.parse(to) - Date.parse(from)) / 1000));
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  if (minutes === 0) return `${seconds}s`;
  if (hours === 0) return `${minutes}m`;
  if (hours < 24) return `${hours}h ${minutes % 60}m`;
  return `${Math.floor(hours / 24)}d ${hours % 24}h`;
}
