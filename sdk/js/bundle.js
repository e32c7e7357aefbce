// Configures jco's bundler. This file runs in Node.js, at build time.

import { SourceMap } from "node:module";
import { join, relative, resolve } from "node:path";

const sdk = import.meta.dirname;
const ENTRY = "\0tenon-entry";
const LINE_TABLE = '"TENON_LINE_TABLE"';

/**
 * Adds the `limits` export, so that a policy need not name it.
 * @returns {import("rolldown").Plugin}
 */
function completeExports() {
  let policy = "";
  return {
    name: "tenon-exports",
    resolveId(id, _importer, { isEntry }) {
      if (!isEntry) return null;
      policy = id;
      return ENTRY;
    },
    load(id) {
      if (id !== ENTRY) return null;
      const [authored, defined] = [policy, join(sdk, "define.js")].map((path) => JSON.stringify(path));
      return `export * from ${authored}; export { limits } from ${defined};`;
    },
  };
}

/**
 * Stops the build before jco adds an import to `wit/` that Tenon would refuse.
 * @returns {import("rolldown").Plugin}
 */
function refuseSystemAccess() {
  /** @type {(id: string) => boolean} */
  const isAuthored = (id) => !id.startsWith("\0") && !/node_modules[\\/](@bytecodealliance|unenv)[\\/]/.test(id);
  return {
    name: "tenon-sandbox",
    buildEnd() {
      const modules = [...this.getModuleIds()].flatMap((id) => this.getModuleInfo(id) ?? []);
      const imports = (module) => [...module.importedIds, ...module.dynamicallyImportedIds];
      const users = new Map();
      for (const module of modules) {
        const capability = imports(module).find((id) => /^(wasi:|jco:node\/)/.test(id));
        if (capability) users.set(module.id, capability);
      }
      // The map grows as the loop climbs to the file whose import started the chain.
      for (const [id, capability] of users) {
        if (isAuthored(id)) {
          const file = relative(".", id);
          throw new Error(`${file} needs ${capability}, which a policy cannot have; remove that use of Node.js`);
        }
        for (const module of modules) if (imports(module).includes(id)) users.set(module.id, capability);
      }
    },
  };
}

/**
 * Gives errors.js the author's file and line for each line of the bundle.
 * @returns {import("rolldown").Plugin}
 */
function embedLines() {
  return {
    name: "tenon-lines",
    outputOptions: (options) => ({
      ...options,
      sourcemap: "hidden",
      sourcemapPathTransform: (source, map) => resolve(map, "..", source),
    }),
    generateBundle(_options, bundle) {
      for (const [name, output] of Object.entries(bundle)) {
        // jco accepts no file beside the bundle.
        if (name.endsWith(".map")) delete bundle[name];
        if (output.type !== "chunk") continue;
        const map = new SourceMap(JSON.parse(output.map.toString()));
        const places = output.code.split("\n").flatMap((text, line) => {
          const { generatedLine, originalSource, originalLine } = map.findEntry(line, text.length);
          if (generatedLine !== line || !originalSource) return [];
          if (!relative(sdk, originalSource).startsWith("..")) return [];
          const file = relative(".", originalSource);
          return /node_modules|\0/.test(file) ? [] : [[line + 1, `${file}:${originalLine + 1}`]];
        });
        output.code = output.code.replace(LINE_TABLE, () => JSON.stringify(JSON.stringify(Object.fromEntries(places))));
      }
    },
  };
}

const globals = join(sdk, "globals.js");

export default {
  // The host supplies this import.
  external: [/^tenon:policy\//],
  // jco's own versions of these need the system.
  transform: { inject: { console: [globals, "console"], process: [globals, "process"] } },
  plugins: [completeExports(), refuseSystemAccess(), embedLines()],
};
