// Uses the status page in Chromium as a person would, and fails with what went wrong.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import console from "node:console";
import { writeFile } from "node:fs/promises";
import process from "node:process";
import { URL } from "node:url";

import { Browser } from "./browser.mjs";
import { largeOverview } from "./large.mjs";

const USAGE = `usage: check.mjs look URL POD NODE TEAM HOSTILE [SCREENSHOT.png]
       check.mjs restart URL
       check.mjs large URL`;

const browser = new Browser();

// These run in the page.
const isFresh = () => Boolean(document.querySelector(".tiles")) && !document.querySelector("[role=alert]").textContent;
const shows = (selector, text) => [...document.querySelectorAll(selector)].some((it) => it.textContent.includes(text));
const focusedLink = () => decodeURIComponent(document.activeElement.hash ?? "");

/** A list that grows by whatever the page should never do. */
function watchForFaults(url) {
  const faults = [];
  browser.on("Network.requestWillBeSent", ({ request }) => {
    if (new URL(request.url).origin !== new URL(url).origin) faults.push(`a request left for ${request.url}`);
  });
  browser.on("Log.entryAdded", ({ entry }) => {
    if (entry.level === "error") faults.push(`console error: ${entry.text} ${entry.url ?? ""}`);
  });
  browser.on("Runtime.consoleAPICalled", ({ args }) => faults.push(`a script logged ${args[0]?.value}`));
  browser.on("Runtime.exceptionThrown", ({ exceptionDetails }) => {
    faults.push(`a script threw ${exceptionDetails.exception?.description}`);
  });
  browser.on("Page.javascriptDialogOpening", ({ message }) => {
    faults.push(`a script opened a dialog: ${message}`);
    browser.send("Page.handleJavaScriptDialog", { accept: false });
  });
  return faults;
}

async function load(url) {
  await browser.open(url);
  await browser.waitFor("a fresh overview", isFresh);
}

async function searchFor(text) {
  await browser.press("Escape");
  // In the box itself, a slash is text.
  if (!(await browser.run(() => document.activeElement.id === "search"))) await browser.press("/");
  assert.equal(await browser.run(() => document.activeElement.id), "search", "a slash did not focus the search box");
  await browser.type(text);
}

/** Searches for the object, and tabs to its link. */
async function focusLinkTo(kind, name) {
  await searchFor(name);
  await browser.waitFor(`search to find ${kind} ${name}`, shows, "main a", name);
  for (let tabs = 0; (await browser.run(focusedLink)) !== `#${kind}/${name}`; tabs++) {
    assert(tabs < 20, `Tab did not reach the link to ${kind} ${name}`);
    await browser.press("Tab");
  }
}

async function visit(kind, name) {
  await focusLinkTo(kind, name);
  await browser.press("Enter");
  const hasFocus = (title) => document.querySelector("h1:focus")?.textContent.toLowerCase() === title.toLowerCase();
  await browser.waitFor(`the view of ${kind} ${name} to take the focus`, hasFocus, `${kind} ${name}`);
}

async function checkView(what) {
  const foreign = await browser.run(() => document.body.querySelector("script, img, svg, iframe")?.outerHTML);
  assert.equal(foreign, undefined, `${what} has text that became markup: ${foreign}`);
  assert.match(await browser.run(() => document.title), /Tenon$/, `something changed the title of ${what}`);

  await browser.resize(375, 800);
  const excess = await browser.run(() => document.documentElement.scrollWidth - document.documentElement.clientWidth);
  assert.equal(excess, 0, `${what} is ${excess} px too wide for a screen of 375 px`);
  await browser.resize(1200, 800);
}

async function checkRefreshKeepsPlace(node) {
  await focusLinkTo("node", node);
  const place = () => [document.activeElement.hash, `${window.getSelection()}`, document.querySelector("input").value];
  await browser.run(() => window.getSelection().selectAllChildren(document.activeElement));
  const before = await browser.run(place);

  // The page asks again only after it has drawn, so the second answer proves that the first was drawn.
  await browser.run(() => window.performance.clearResourceTimings());
  await browser.waitFor("two refreshes", () => window.performance.getEntriesByType("resource").length >= 2);
  assert.deepEqual(await browser.run(place), before, "a refresh lost the focus, the selection or the search");
}

async function look(url, pod, node, team, hostile, screenshot) {
  assert(hostile, USAGE);
  const faults = watchForFaults(url);
  await load(url);

  await searchFor(hostile);
  await browser.waitFor("the hostile text to be shown as text", shows, "td", hostile);
  await checkView("the search for the hostile text");

  await visit("node", node);
  await browser.waitFor(`the hold on ${node}`, shows, ".facts", "Held by");
  await checkView("the node's view");
  await visit("pod", pod);
  await browser.waitFor(`the reason why ${pod} waits`, shows, ".facts", "Waits because");
  await checkView("the pod's view");
  await visit("team", team);
  await browser.waitFor(`the cost of ${team}`, shows, ".facts", "an hour");
  await checkView("the team's view");
  await visit("pod", `${team}/no-such-pod`);
  await browser.waitFor("the note on a pod in no list", shows, "main", "neither waits nor holds a node");
  await checkRefreshKeepsPlace(node);

  await browser.run(() => document.querySelector(".home").click());
  await browser.waitFor("the first view", isFresh);
  await checkView("the first view");
  await browser.run(() => document.activeElement.blur());
  if (screenshot) await writeFile(screenshot, await browser.screenshot(), "base64");
  assert(faults.length === 0, faults.join("\n"));
}

async function restart(url) {
  await load(url);
  await browser.run(() => (window.loadedOnce = true));
  console.log("fresh");

  await browser.waitFor("the warning", () => document.querySelector("[role=alert]").textContent !== "");
  assert(await browser.run(shows, ".tiles", "Nodes"), "the old overview is no longer shown");
  assert(await browser.run(shows, "#age", "Stale"), "the old overview is not marked as stale");
  console.log("stale");

  await browser.waitFor("the warning to clear", isFresh);
  assert(await browser.run(() => window.loadedOnce), "the page was loaded again");
  console.log("recovered");
}

async function large(url) {
  const overview = largeOverview(5000, 20000);
  const body = Buffer.from(JSON.stringify({ overview, warning: null })).toString("base64");
  const faults = watchForFaults(url);
  browser.on("Fetch.requestPaused", ({ requestId }) => {
    // The last poll may be cut short as the browser closes.
    browser.send("Fetch.fulfillRequest", { requestId, responseCode: 200, body }).catch(() => {});
  });
  await browser.send("Fetch.enable", { patterns: [{ urlPattern: "*/overview.json" }] });

  await load(url);
  // Asking for a height makes the browser lay the page out first.
  const [, usableMillis] = await browser.run(() => [document.body.offsetHeight, window.performance.now()]);
  const arrivedMillis = await browser.run(
    () => window.performance.getEntriesByType("resource").find((it) => it.name.endsWith("overview.json")).responseEnd,
  );

  const elements = await browser.run(() => document.querySelectorAll("*").length);
  assert(elements < 3000, `the page has ${elements} elements`);
  assert(await browser.run(shows, "main", "19,975 more not shown"), "the page does not say how many pods it hides");
  assert(await browser.run(shows, "[data-key=Nodes] tbody tr:first-child", "Starting"), "a ready node comes first");

  await browser.run(() => document.querySelector("[data-key=Nodes] [data-limit]").focus());
  await browser.press("Enter");
  await browser.waitFor("more nodes", shows, "main", "4,775 more not shown");

  const last = overview.nodes.at(-1);
  await visit("node", last.name);
  assert(await browser.run(shows, ".facts", last.instanceType), "the last node's view lacks its facts");
  assert(faults.length === 0, faults.join("\n"));
  const drawingMillis = Math.round(usableMillis - arrivedMillis);
  console.log(`usable after ${Math.round(usableMillis)} ms, of which ${drawingMillis} ms after the overview arrived`);
}

const [mode, ...values] = process.argv.slice(2);
const check = new Map(Object.entries({ look, restart, large })).get(mode);
if (!check || values.length === 0) {
  console.error(USAGE);
  process.exit(2);
}
try {
  await browser.start();
  await browser.resize(1200, 800);
  await check(...values);
} catch (error) {
  const text = await browser.run(() => document.body.innerText.slice(0, 3000)).catch(() => "nothing");
  console.error(`error: ${error.message}\n\nThe page shows:\n${text}`);
  process.exitCode = 1;
} finally {
  await browser.stop();
}
