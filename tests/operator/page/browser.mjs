// Drives one tab of a headless Chromium, by the DevTools protocol over a pipe.
import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { getuid } from "node:process";
import { setTimeout as sleep } from "node:timers/promises";

const FLAGS = [
  "--headless",
  "--remote-debugging-pipe",
  "--disable-gpu",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-quic",
  "--disable-sync",
  "--no-first-run",
  "--no-proxy-server",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1",
  // Chromium does not start as root with its sandbox.
  ...(getuid() === 0 ? ["--no-sandbox"] : []),
];
const KEY_CODES = { Tab: 9, Enter: 13, Escape: 27, "/": 191 };
const KEY_TEXTS = { Enter: "\r", "/": "/" };

/** Emits the protocol's events under their own names. */
export class Browser extends EventEmitter {
  #process;
  #profile;
  #ended;
  #tab;
  #lastId = 0;
  #unread = "";

  async start() {
    this.#profile = await mkdtemp(join(tmpdir(), "tenon-page-"));
    const stdio = ["ignore", "ignore", "ignore", "pipe", "pipe"];
    this.#process = spawn("chromium", [...FLAGS, `--user-data-dir=${this.#profile}`], { stdio });
    this.#ended = once(this.#process, "exit").then(([code, signal]) => `it ended with ${signal ?? code}`, String);
    // A broken pipe is reported as the end of the process.
    for (const pipe of this.#process.stdio.slice(3)) pipe.on("error", () => {});
    this.#process.stdio[4].setEncoding("utf8").on("data", (chunk) => this.#receive(chunk));

    const { targetId } = await this.send("Target.createTarget", { url: "about:blank" });
    this.#tab = (await this.send("Target.attachToTarget", { targetId, flatten: true })).sessionId;
    for (const domain of ["Page", "Runtime", "Log", "Network"]) await this.send(`${domain}.enable`);
    await this.send("Emulation.setFocusEmulationEnabled", { enabled: true });
  }

  async stop() {
    // Chromium closes in good order when its pipe does.
    this.#process.stdio[3].end();
    await Promise.race([this.#ended, sleep(5000, null, { ref: false })]);
    this.#process.kill("SIGKILL");
    await rm(this.#profile, { recursive: true, force: true, maxRetries: 5 });
  }

  #receive(chunk) {
    const messages = (this.#unread + chunk).split("\0");
    this.#unread = messages.pop();
    for (const message of messages.map((text) => JSON.parse(text))) {
      if (message.id) this.emit(`answer ${message.id}`, message);
      else this.emit(message.method, message.params);
    }
  }

  async send(method, params = {}) {
    const id = ++this.#lastId;
    const answered = once(this, `answer ${id}`).then(([answer]) => answer);
    const ended = this.#ended.then((message) => ({ error: { message } }));
    const silent = sleep(60_000, { error: { message: "no answer in a minute" } }, { ref: false });
    this.#process.stdio[3].write(`${JSON.stringify({ id, method, params, sessionId: this.#tab })}\0`);
    const { result, error } = await Promise.race([answered, ended, silent]);
    if (error) throw new Error(`Chromium failed at ${method}: ${error.message}`);
    return result;
  }

  async open(url) {
    const { errorText } = await this.send("Page.navigate", { url });
    if (errorText) throw new Error(`the page did not load: ${errorText}`);
  }

  /** Calls the function in the page, so it sees nothing of this script but its arguments. */
  async run(probe, ...values) {
    const expression = `(${probe})(...${JSON.stringify(values)})`;
    const { result, exceptionDetails } = await this.send("Runtime.evaluate", { expression, returnByValue: true });
    if (exceptionDetails) throw new Error(`${probe} threw ${result.description}`);
    return result.value;
  }

  async waitFor(what, probe, ...values) {
    const deadline = Date.now() + 120_000;
    for (let pause = 10; !(await this.run(probe, ...values)); pause = Math.min(pause + 2, 200)) {
      if (Date.now() > deadline) throw new Error(`waited two minutes for ${what}`);
      await sleep(pause);
    }
  }

  async press(key) {
    const event = { key, windowsVirtualKeyCode: KEY_CODES[key] };
    await this.send("Input.dispatchKeyEvent", { ...event, type: "keyDown", text: KEY_TEXTS[key] });
    await this.send("Input.dispatchKeyEvent", { ...event, type: "keyUp" });
  }

  async type(text) {
    await this.send("Input.insertText", { text });
  }

  async resize(width, height) {
    await this.send("Emulation.setDeviceMetricsOverride", { width, height, deviceScaleFactor: 1, mobile: false });
  }

  /** The whole page, as a PNG in base64. */
  async screenshot() {
    const { cssContentSize } = await this.send("Page.getLayoutMetrics");
    const clip = { ...cssContentSize, width: await this.run(() => window.innerWidth), scale: 1 };
    return (await this.send("Page.captureScreenshot", { clip, captureBeyondViewport: true })).data;
  }
}
