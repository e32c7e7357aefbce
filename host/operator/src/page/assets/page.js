// Keeps the document in step with the newest overview, the address and the search box.
import { element, span } from "./format.js";
import { emptyView, sortLists, view } from "./views.js";

const POLL_MILLIS = 2000;
// Long enough for `tenon ui` to report a slow API server itself.
const PATIENCE_MILLIS = 30000;
const ENDED = "The command “tenon ui” has ended. Run it again, and open the address that it prints.";
const SILENT = "The command “tenon ui” does not answer. This page keeps trying.";

const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
const main = byId("view");
const search = /** @type {HTMLInputElement} */ (byId("search"));

/** @type {Tenon.Overview | null} */
let overview = null;
/** @type {string | null} */
let warning = null;
/** @type {Map<string, number>} How many rows to show, for the sections where more were asked for. */
const limits = new Map();

// Drawing

/** @param {Node} node */
const keyOf = (node) => `${node.nodeName} ${node instanceof HTMLElement ? (node.dataset.key ?? "") : ""}`;

/** @param {Node} node */
const isInUse = (node) => node.contains(document.activeElement) || node.contains(getSelection()?.anchorNode ?? null);

/**
 * Makes `live` like `wanted` and touches only what differs, which is what keeps focus, selection and scroll.
 * @type {(live: Node, wanted: Node) => void}
 */
function patch(live, wanted) {
  if (live.isEqualNode(wanted)) return;
  if (live instanceof HTMLElement && wanted instanceof HTMLElement) {
    patchAttributes(live, wanted);
    patchChildren(live, wanted);
  } else {
    live.nodeValue = wanted.nodeValue;
  }
}

/** @type {(live: HTMLElement, wanted: HTMLElement) => void} */
function patchAttributes(live, wanted) {
  for (const name of live.getAttributeNames()) {
    if (!wanted.hasAttribute(name)) live.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (live.getAttribute(name) === value) continue;
    // The content security policy refuses a style that is set as an attribute.
    if (name === "style") live.style.cssText = value;
    else live.setAttribute(name, value);
  }
}

/** @type {(live: HTMLElement, wanted: HTMLElement) => void} */
function patchChildren(live, wanted) {
  /** @type {Map<string, ChildNode[]>} */
  const spare = new Map();
  for (const child of live.childNodes) spare.set(keyOf(child), [...(spare.get(keyOf(child)) ?? []), child]);

  const children = [...wanted.childNodes].map((child) => {
    const reused = spare.get(keyOf(child))?.shift();
    if (reused) patch(reused, child);
    return reused ?? child;
  });
  for (const child of [...spare.values()].flat()) child.remove();
  arrange(live, children);
}

/**
 * A node that is moved loses its focus and selection, so the others move around one that is in use.
 * @type {(parent: HTMLElement, children: ChildNode[]) => void}
 */
function arrange(parent, children) {
  let next = parent.firstChild;
  for (const child of children) {
    if (child !== next && child.parentNode === parent && isInUse(child)) {
      while (next && next !== child) {
        const passed = next;
        next = next.nextSibling;
        passed.remove();
      }
    }
    if (child === next) next = child.nextSibling;
    else parent.insertBefore(child, next);
  }
}

/** @returns {Tenon.Route | null} */
function currentRoute() {
  const match = /^#(node|pod|team|pool)\/(.+)$/.exec(location.hash);
  if (!match) return null;
  const kind = /** @type {Tenon.Kind} */ (match[1]);
  try {
    return { kind, name: decodeURIComponent(match[2]) };
  } catch {
    return { kind, name: match[2] };
  }
}

function ageInWords() {
  if (!overview) return "";
  if (!warning) return `Live, from ${overview.operator}`;
  return `Stale: this is ${span(overview.at, new Date().toISOString())} old`;
}

function draw() {
  const stale = warning !== null;
  const route = currentRoute();
  const content = overview ? view({ overview, stale, limits }, route, search.value.trim()) : emptyView(stale);
  const focused = document.activeElement;
  const section = focused?.closest("section");

  document.title = [stale && "Stale", route?.name, "Tenon"].filter(Boolean).join(" · ");
  document.body.classList.toggle("stale", stale);
  patchChildren(byId("age"), element("p", {}, ageInWords()));
  patchChildren(byId("warning"), element("p", {}, warning));
  patchChildren(main, element("main", {}, ...content));

  // When the row with the focus has gone, the keyboard carries on from close by.
  if (focused && !focused.isConnected) {
    const nearest = section?.isConnected ? section.querySelector("h2") : main.querySelector("h1");
    nearest?.focus({ preventScroll: true });
  }
}

// Polling

/** @returns {Promise<Tenon.Answer>} */
async function ask() {
  try {
    const response = await fetch("overview.json", { cache: "no-store", signal: AbortSignal.timeout(PATIENCE_MILLIS) });
    return response.ok ? await response.json() : { overview: null, warning: ENDED };
  } catch (error) {
    const timedOut = error instanceof DOMException && error.name === "TimeoutError";
    return { overview: null, warning: timedOut ? SILENT : ENDED };
  }
}

async function poll() {
  const answer = await ask();
  setTimeout(poll, POLL_MILLIS);
  if (answer.overview) sortLists(answer.overview);
  overview = answer.overview ?? overview;
  warning = answer.warning ?? null;
  draw();
}

// The user's actions

function drawFromTheTop() {
  limits.clear();
  draw();
  scrollTo(0, 0);
}

function arrive() {
  search.value = "";
  getSelection()?.removeAllRanges();
  drawFromTheTop();
  main.querySelector("h1")?.focus();
}

/** @type {(section: HTMLElement, limit: number) => void} */
function showMore(section, limit) {
  const rows = () => /** @type {NodeListOf<HTMLElement>} */ (section.querySelectorAll("tbody tr, li"));
  const firstNew = rows().length;
  // With the focus on the last old row, the view stays there and does not follow the button down.
  rows()[firstNew - 1]?.focus();
  limits.set(section.dataset.key ?? "", limit);
  draw();
  rows()[firstNew]?.focus();
}

/** @param {string} title */
function jumpTo(title) {
  const section = [...main.querySelectorAll("section")].find((it) => it.dataset.key === title);
  section?.scrollIntoView();
  section?.querySelector("h2")?.focus();
}

/** @param {MouseEvent} event */
function onClick({ target, ctrlKey, metaKey, shiftKey }) {
  if (!(target instanceof HTMLElement)) return;
  const { jump, limit } = target.dataset;
  const section = target.closest("section");
  const opensElsewhere = ctrlKey || metaKey || shiftKey;
  if (jump) jumpTo(jump);
  if (limit && section) showMore(section, Number(limit));
  // A link to the present address changes no hash, but should still end a search.
  if (target instanceof HTMLAnchorElement && target.hash === location.hash && !opensElsewhere) arrive();
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.isComposing) return;
  const typing = event.target === search;
  if (event.key === "/" && !typing) {
    event.preventDefault();
    search.focus();
    search.select();
  } else if (event.key === "Enter" && typing) {
    event.preventDefault();
    main.querySelector("a")?.focus();
  } else if (event.key === "Escape" && search.value) {
    search.value = "";
    search.focus();
    drawFromTheTop();
  }
}

search.addEventListener("input", drawFromTheTop);
document.addEventListener("click", onClick);
document.addEventListener("keydown", onKey);
window.addEventListener("hashchange", arrive);
draw();
poll();
