// Builds the elements of each view from an overview. It keeps no state, and leaves the document alone.
import {
  againstIdeal, badge, bar, counted, dollars, element, line, link, moment, note, span, whole,
} from "./format.js";

/** @typedef {import("./format.js").Content} Content */
/** @typedef {{overview: Tenon.Overview, stale: boolean, limits: Map<string, number>}} Scene */
/** @typedef {Partial<Pick<Tenon.Overview, "problems" | "waiting" | "nodes" | "pools" | "teams" | "events">>} Lists */

const ROWS_AT_FIRST = 25;
const ROWS_PER_STEP = 200;
const TEAMS_PER_ROW = 3;
const STATES_BY_URGENCY = ["NotReady", "Starting", "Leaving", "Held", "Ready"];

/** @type {Record<string, Tenon.Kind>} */
const KINDS_OF_EVENTS = { Pod: "pod", Node: "node", NodeClaim: "node", NodePool: "pool", Namespace: "team" };

/**
 * Puts first what should be seen first. Ties go by name, so that rows keep their places.
 * @param {Tenon.Overview} overview
 */
export function sortLists(overview) {
  const { at, waiting, nodes, pools, teams } = overview;
  /** @type {(a: string, b: string) => number} */
  const byName = (a, b) => Number(a > b) - Number(a < b);
  // Each time is parsed once, not in every comparison.
  const timed = waiting.map((row) => ({ row, start: Date.parse(row.since ?? at) }));
  timed.sort((a, b) => a.start - b.start || byName(a.row.pod, b.row.pod));
  overview.waiting = timed.map((it) => it.row);

  const urgency = (/** @type {Tenon.Node} */ node) => STATES_BY_URGENCY.indexOf(node.state);
  nodes.sort((a, b) => urgency(a) - urgency(b) || byName(a.name, b.name));
  for (const list of [pools, teams]) list.sort((a, b) => b.costPerHour - a.costPerHour || byName(a.name, b.name));
}

// Lists

/**
 * The first of the items, and a button for more.
 * @template Item
 * @param {Scene} scene
 * @param {string} title
 * @param {Item[]} items
 * @param {(shown: Item[]) => HTMLElement} draw
 */
function section(scene, title, items, draw) {
  const shown = items.slice(0, scene.limits.get(title) ?? ROWS_AT_FIRST);
  const hidden = items.length - shown.length;
  const step = Math.min(hidden, ROWS_PER_STEP);
  const more = element("button", { "data-limit": String(shown.length + step) }, `Show ${step} more`);
  return element(
    "section",
    { "data-key": title },
    element("h2", { tabindex: "-1" }, title, " ", element("span", { class: "note" }, whole(items.length))),
    draw(shown),
    hidden > 0 && note(`${whole(hidden)} more not shown. `, more),
  );
}

/**
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => string} key
 * @param {[heading: string, style: "name" | "prose" | "short" | "number", cell: (item: Item) => Content[]][]} columns
 */
function table(items, key, columns) {
  const headings = columns.map(([heading, style]) => element("th", { class: style, scope: "col" }, heading));
  const rows = items.map((item) => {
    const cells = columns.map(([heading, style, cell]) =>
      element("td", { class: style, "data-heading": heading }, ...cell(item)),
    );
    return element("tr", { "data-key": key(item), tabindex: "-1" }, ...cells);
  });
  return element("table", {}, element("thead", {}, element("tr", {}, ...headings)), element("tbody", {}, ...rows));
}

/** @param {Tenon.Problem[]} problems */
function problemList(problems) {
  const items = problems.map(({ what, remedy, kind, name }) =>
    element(
      "li",
      { "data-key": name ? `${kind}/${name}` : what, tabindex: "-1" },
      line(element("b", {}, what)),
      remedy && line(remedy),
      kind && name && note(`See ${kind} `, link(kind, name)),
    ),
  );
  return element("ol", { class: "problems" }, ...items);
}

/** @type {(waiting: Tenon.Waiting[], now: string) => HTMLElement} */
function waitingTable(waiting, now) {
  return table(waiting, (it) => it.pod, [
    ["Pod", "name", (it) => [link("pod", it.pod)]],
    ["Waited", "short", (it) => [it.since ? span(it.since, now) : "–"]],
    ["Why", "prose", (it) => [it.why]],
  ]);
}

/** @param {Tenon.Pool[]} pools */
function rolloutTable(pools) {
  const rollouts = pools.flatMap(({ name, rollout }) => (rollout ? [{ name, ...rollout }] : []));
  /** @param {Tenon.Rollout} rollout */
  const progress = ({ oldNodes, newNodes }) => [
    bar(newNodes / Math.max(1, oldNodes + newNodes)),
    note(`${whole(newNodes)} new, ${whole(oldNodes)} old`),
  ];
  return table(rollouts, (it) => it.name, [
    ["Pool", "name", (it) => [link("pool", it.name)]],
    ["Phase", "prose", (it) => [badge(it.phase), " ", it.message]],
    ["Progress", "name", progress],
  ]);
}

/** @type {(hold: Tenon.Hold, now: string) => HTMLElement[]} */
function holdLines({ reason, by, until, pod }, now) {
  const end = until ? `until ${moment(until)} (${span(now, until)} left)` : "with no end set";
  return [line(reason), note(`Held by ${by}`, pod && " for pod ", pod && link("pod", pod), `, ${end}`)];
}

/** @type {(teams: string[], limit: number) => Content[]} */
function teamLinks(teams, limit) {
  const links = teams.slice(0, limit).flatMap((team, index) => [index > 0 && ", ", link("team", team)]);
  return [...links, teams.length > limit && ` and ${teams.length - limit} more`];
}

/** @param {Tenon.Node} node */
const offering = (node) => [node.instanceType, node.capacityType, node.zone].filter(Boolean).join(" · ");

/** @type {(nodes: Tenon.Node[], now: string) => HTMLElement} */
function nodeTable(nodes, now) {
  /** @param {Tenon.Node} node */
  const state = ({ state, detail, hold }) => [
    line(badge(state), " ", detail !== hold?.reason && detail),
    ...(hold ? holdLines(hold, now) : []),
  ];
  return table(nodes, (it) => it.name, [
    ["Node", "name", (it) => [link("node", it.name), note(offering(it))]],
    ["State", "prose", state],
    ["Pool", "short", (it) => [link("pool", it.pool)]],
    ["Teams", "short", (it) => teamLinks(it.teams, TEAMS_PER_ROW)],
    ["Full", "short", (it) => [bar(it.fullness), note(counted(it.pods, "pod"))]],
    ["An hour", "number", (it) => [dollars(it.pricePerHour)]],
  ]);
}

/** @param {Tenon.Pool[]} pools */
function poolTable(pools) {
  return table(pools, (it) => it.name, [
    ["Pool", "prose", (it) => [link("pool", it.name)]],
    ["Nodes", "number", (it) => [whole(it.nodes)]],
    ["An hour", "number", (it) => [dollars(it.costPerHour)]],
    ["Ideal", "number", (it) => [dollars(it.idealPerHour)]],
    ["Against ideal", "number", (it) => [againstIdeal(it.costPerHour, it.idealPerHour)]],
  ]);
}

/** @param {Tenon.Team[]} teams */
function teamTable(teams) {
  return table(teams, (it) => it.name, [
    ["Team", "prose", (it) => [link("team", it.name)]],
    ["Holds block", "number", (it) => [dollars(it.heldPerHour)]],
    ["Pods", "number", (it) => [whole(it.pods)]],
    ["An hour", "number", (it) => [dollars(it.costPerHour)]],
    ["Ideal", "number", (it) => [dollars(it.idealPerHour)]],
    ["Against ideal", "number", (it) => [againstIdeal(it.costPerHour, it.idealPerHour)]],
  ]);
}

/** @type {(events: Tenon.Event[], now: string) => HTMLElement} */
function eventTable(events, now) {
  /** @param {Tenon.Event} event */
  const subject = ({ kind, name }) => [KINDS_OF_EVENTS[kind] ? link(KINDS_OF_EVENTS[kind], name) : name, note(kind)];
  /** @param {Tenon.Event} event */
  const what = ({ warning, reason, message }) => [
    line(element("b", {}, reason), " ", warning && badge("Warning")),
    line(message),
  ];
  return table(events, (it) => `${it.at} ${it.name} ${it.reason}`, [
    ["About", "name", subject],
    ["When", "short", (it) => [element("time", { datetime: it.at, title: moment(it.at) }, `${span(it.at, now)} ago`)]],
    ["What and why", "prose", what],
  ]);
}

/**
 * A section for each list that has something in it.
 * @type {(scene: Scene, lists: Lists) => HTMLElement[]}
 */
function sections(scene, { problems = [], waiting = [], nodes = [], pools = [], teams = [], events = [] }) {
  const now = scene.overview.at;
  const rolling = pools.filter((it) => it.rollout);
  const all = [
    problems.length > 0 && section(scene, "Problems", problems, problemList),
    waiting.length > 0 && section(scene, "Waiting pods", waiting, (shown) => waitingTable(shown, now)),
    rolling.length > 0 && section(scene, "Rollouts", rolling, rolloutTable),
    nodes.length > 0 && section(scene, "Nodes", nodes, (shown) => nodeTable(shown, now)),
    pools.length > 0 && section(scene, "Cost by pool", pools, poolTable),
    teams.length > 0 && section(scene, "Cost by team", teams, teamTable),
    events.length > 0 && section(scene, "Events", events, (shown) => eventTable(shown, now)),
  ];
  return all.filter((it) => it !== false);
}

// The whole cluster

/** @param {string} text */
const heading = (text) => element("h1", { tabindex: "-1" }, text);

/**
 * Such as "2 starting, 1 held".
 * @param {string[]} states
 */
function tally(states) {
  const counts = new Map();
  for (const state of states) counts.set(state, (counts.get(state) ?? 0) + 1);
  const words = (/** @type {string} */ state) => state.replace(/\B[A-Z]/g, " $&").toLowerCase();
  return Array.from(counts, ([state, count]) => `${whole(count)}\u00a0${words(state)}`).join(", ");
}

/** @param {Tenon.Overview} overview */
function tiles({ at, waiting, nodes, pools, teams, ideal, idleGpus, costPerHour, billPerHour }) {
  const longest = waiting[0]?.since;
  const unready = nodes.map((it) => it.state).filter((state) => state !== "Ready");
  const phases = pools.flatMap((it) => it.rollout?.phase ?? []);
  const held = teams.reduce((sum, it) => sum + it.heldPerHour, 0);
  const compared =
    ideal && `${againstIdeal(costPerHour, ideal.costPerHour)}; the ideal is ${dollars(ideal.costPerHour)}`;
  const figures = [
    ["Waiting pods", whole(waiting.length), longest ? `the longest for ${span(longest, at)}` : ""],
    ["Nodes", whole(nodes.length), tally(unready) || (nodes.length > 0 ? "all ready" : "none runs")],
    ["Rollouts", whole(phases.length), tally(phases) || "none under way"],
    ["Nodes, an hour", dollars(costPerHour), compared ?? "no ideal worked out yet"],
    ["Bill, an hour", dollars(billPerHour), "with commitments, volumes and addresses"],
    ["Holds block", dollars(held), "of savings an hour"],
  ];
  if (idleGpus) {
    const detail = `of ${whole(idleGpus.of)}, at ${dollars(idleGpus.costPerHour)} an hour`;
    figures.push(["Idle GPUs", whole(idleGpus.count), detail]);
  }
  const boxes = figures.map(([name, figure, detail]) =>
    element("div", {}, element("dt", {}, name), element("dd", { class: "figure" }, figure), element("dd", {}, detail)),
  );
  return element("dl", { class: "tiles" }, ...boxes);
}

/** @param {Tenon.Overview} overview */
function idealNote({ at, ideal }) {
  if (!ideal) return note("The ideal has not been worked out yet.");
  const meaning = `The ideal is what a fresh plan for the same pods would cost. It is ${span(ideal.at, at)} old.`;
  const unplaced = ideal.unplaced > 0 && ` It leaves out ${counted(ideal.unplaced, "pod")} that it had no place for.`;
  return note(meaning, unplaced);
}

/** @param {Scene} scene */
function verdict({ overview, stale }) {
  const count = overview.problems.length;
  const subject = count === 0 ? "Nothing" : counted(count, "problem");
  if (stale) return `${subject} needed attention when last seen`;
  return `${subject} ${count > 1 ? "need" : "needs"} attention`;
}

/** @param {Scene} scene */
function clusterView(scene) {
  const { overview } = scene;
  const lists = sections(scene, overview);
  const titles = lists.map((it) => it.dataset.key ?? "");
  lists[titles.indexOf("Cost by pool")]?.append(idealNote(overview));
  const jumps = titles.map((title) => element("button", { "data-key": title, "data-jump": title }, title));
  return [
    heading(verdict(scene)),
    tiles(overview),
    element("nav", { "aria-label": "Sections" }, ...jumps),
    ...lists,
    overview.pools.length === 0 && note("There is no NodePool, so Tenon can launch no node."),
    overview.events.length === 0 && note("No recent events."),
  ];
}

// One node, pod, team or pool

/** @param {string} pod */
const teamOf = (pod) => pod.split("/")[0];

/**
 * Whether the text has the whole name, and not just a longer one that contains it.
 * @type {(text: string, name: string) => boolean}
 */
function mentions(text, name) {
  const words = text.split(/[\s,;:()"'`]+|\.(?=\s|$)/);
  return words.includes(name);
}

/**
 * The problems and events of one object, and of those that `includes` counts as its parts.
 * @param {Tenon.Overview} overview
 * @param {Tenon.Kind} kind
 * @param {string} name
 * @param {(kind: Tenon.Maybe<Tenon.Kind>, name: string) => boolean} includes
 */
function newsOf(overview, kind, name, includes = () => false) {
  /** @type {typeof includes} */
  const concerns = (otherKind, other) => (otherKind === kind && other === name) || includes(otherKind, other);
  // Teams and pools have names such as "default", which a message may use for something else.
  const named = (/** @type {string} */ text) => (kind === "node" || kind === "pod") && mentions(text, name);
  return {
    problems: overview.problems.filter((it) => concerns(it.kind, it.name ?? "") || named(it.what)),
    events: overview.events.filter((it) => concerns(KINDS_OF_EVENTS[it.kind], it.name) || named(it.message)),
  };
}

/** @param {Record<string, Content[]>} entries */
function facts(entries) {
  const known = Object.entries(entries).filter(([, content]) => content.some(Boolean));
  const pairs = known.map(([name, content]) =>
    element("div", { "data-key": name }, element("dt", {}, name), element("dd", {}, ...content)),
  );
  return element("dl", { class: "facts" }, ...pairs);
}

/** @param {string} object */
const explainHint = (object) => line("For the full reasons, run ", element("code", {}, `tenon explain ${object}`));

/** @type {(node: Tenon.Node, now: string) => HTMLElement} */
function nodeFacts(node, now) {
  return facts({
    State: [badge(node.state), " ", node.detail],
    Hold: node.hold ? holdLines(node.hold, now) : [],
    Full: [bar(node.fullness), `, with ${counted(node.pods, "pod")}`],
    Teams: teamLinks(node.teams, Infinity),
    Pool: [link("pool", node.pool)],
    Offering: [offering(node)],
    Price: [`${dollars(node.pricePerHour)} an hour`],
    Created: [node.createdAt && `${moment(node.createdAt)} (${span(node.createdAt, now)} ago)`],
  });
}

/** @typedef {(overview: Tenon.Overview, name: string) => {summary: Content[], lists: Lists}} Describe */

/** @type {Describe} */
function describeNode(overview, name) {
  const node = overview.nodes.find((it) => it.name === name);
  const waiting = overview.waiting.filter((it) => it.why.includes(name) && mentions(it.why, name));
  const summary = node
    ? [nodeFacts(node, overview.at), explainHint(`node/${name}`)]
    : [line("Tenon lists no node of this name. It may have left.")];
  return { summary, lists: { waiting, ...newsOf(overview, "node", name) } };
}

/** @type {Describe} */
function describePod(overview, name) {
  const waiting = overview.waiting.find((it) => it.pod === name);
  const nodes = overview.nodes.filter((it) => it.hold?.pod === name);
  const since = waiting?.since;
  const summary = [
    !waiting && nodes.length === 0 && line("This pod neither waits nor holds a node."),
    facts({
      Waited: [since && `${span(since, overview.at)}, since ${moment(since)}`],
      "Waits because": [waiting?.why],
      Holds: [nodes.length > 0 && counted(nodes.length, "node")],
      Team: [link("team", teamOf(name))],
    }),
    explainHint(`pod/${name}`),
  ];
  return { summary, lists: { nodes, ...newsOf(overview, "pod", name) } };
}

/** @param {Tenon.Cost} cost */
function costFacts({ costPerHour, idealPerHour }) {
  const known = typeof idealPerHour === "number";
  return {
    Cost: [`${dollars(costPerHour)} an hour`],
    Ideal: [known && `${dollars(idealPerHour)} an hour`],
    "Against ideal": [known && againstIdeal(costPerHour, idealPerHour)],
  };
}

/** @type {Describe} */
function describeTeam(overview, name) {
  const team = overview.teams.find((it) => it.name === name);
  const owns = (/** @type {string} */ object) => object.startsWith(`${name}/`);
  const waiting = overview.waiting.filter((it) => owns(it.pod));
  const nodes = overview.nodes.filter((it) => it.teams.includes(name));
  const held = team && team.heldPerHour > 0 && `${dollars(team.heldPerHour)} of savings an hour`;
  const summary = team
    ? [facts({ Pods: [whole(team.pods)], ...costFacts(team), "Holds block": [held] })]
    : [line("No pod of this team runs on Tenon's nodes.")];
  return { summary, lists: { waiting, nodes, ...newsOf(overview, "team", name, (_, other) => owns(other)) } };
}

/** @type {Describe} */
function describePool(overview, name) {
  const pools = overview.pools.filter((it) => it.name === name);
  const nodes = overview.nodes.filter((it) => it.pool === name);
  const members = new Set(nodes.map((it) => it.name));
  const news = newsOf(overview, "pool", name, (kind, other) => kind === "node" && members.has(other));
  const summary = [pools.length === 0 && line("Tenon lists no pool of this name.")];
  return { summary, lists: { pools, nodes, ...news } };
}

/** @type {Record<Tenon.Kind, [title: string, describe: Describe]>} */
const OBJECTS = {
  node: ["Node", describeNode],
  pod: ["Pod", describePod],
  team: ["Team", describeTeam],
  pool: ["Pool", describePool],
};

/** @type {(scene: Scene, route: Tenon.Route) => Content[]} */
function objectView(scene, { kind, name }) {
  const [title, describe] = OBJECTS[kind];
  const { summary, lists } = describe(scene.overview, name);
  return [
    heading(`${title} ${name}`),
    ...summary,
    ...sections(scene, lists),
    !lists.events?.length && note(`No recent events for this ${kind}.`),
  ];
}

// Search

/**
 * Every string in the value, however deep.
 * @type {(value: unknown) => string}
 */
function textOf(value) {
  if (typeof value === "string") return value;
  return value && typeof value === "object" ? Object.values(value).map(textOf).join(" ") : "";
}

/**
 * Links to what has exactly this name. They come first, as other rows may mention it by the thousand.
 * @type {(overview: Tenon.Overview, name: string) => HTMLElement[]}
 */
function exactMatches({ nodes, teams, pools, waiting }, name) {
  const hasName = (/** @type {{name: string}} */ it) => it.name === name;
  const isTeam = teams.some(hasName) || waiting.some((it) => teamOf(it.pod) === name);
  // Most pods are in no list, so whatever has the form of a pod's name counts.
  const isPod = /^[a-z0-9-]+\/[a-z0-9.-]+$/.test(name);
  /** @type {[Tenon.Kind, boolean][]} */
  const kinds = [["node", nodes.some(hasName)], ["team", isTeam], ["pool", pools.some(hasName)], ["pod", isPod]];
  return kinds.filter(([, found]) => found).map(([kind]) => line(`Go to ${kind} `, link(kind, name)));
}

/** @type {(scene: Scene, query: string) => Content[]} */
function searchView(scene, query) {
  const words = query.toLowerCase().split(/\s+/);
  /** @param {unknown} item */
  const matches = (item) => {
    const text = textOf(item).toLowerCase();
    return words.every((word) => text.includes(word));
  };
  const { problems, waiting, nodes, pools, teams, events } = scene.overview;
  const found = sections(scene, {
    problems: problems.filter(matches),
    waiting: waiting.filter(matches),
    nodes: nodes.filter(matches),
    pools: pools.filter(matches),
    teams: teams.filter(matches),
    events: events.filter(matches),
  });
  const results = [...exactMatches(scene.overview, query), ...found];
  return [heading(results.length > 0 ? `Results for “${query}”` : `Nothing matches “${query}”`), ...results];
}

/**
 * A search covers the whole cluster, whichever view it starts from.
 * @type {(scene: Scene, route: Tenon.Route | null, query: string) => Content[]}
 */
export function view(scene, route, query) {
  const { omitted } = scene.overview;
  const gaps = `The overview is too large, so lists, counts and search lack ${whole(omitted)} of its entries.`;
  const notice = omitted > 0 && element("p", { class: "notice", "data-key": "omitted" }, gaps);
  if (query) return [notice, ...searchView(scene, query)];
  return [notice, ...(route ? objectView(scene, route) : clusterView(scene))];
}

/** @param {boolean} stale */
export const emptyView = (stale) => [heading(stale ? "No overview yet" : "Loading…")];
