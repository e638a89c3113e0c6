// Loaded by every Node.js process. `import` ignores NODE_PATH, so this lets it find the skill's packages.
const { existsSync } = require("node:fs");
const { join } = require("node:path");
const modules = require("node:module");

const files = join(__dirname, "..", "files");
const projects = ["node", "lib"].map((name) => join(files, name)).filter((top) => existsSync(join(top, "node_modules")));

/** Tries the importer's own packages, and then those of each parent. `next` may or may not give a promise. */
function resolveFrom(parents, specifier, context, next) {
  const attempt = (index, first) => {
    const retry = (error) => {
      if (error?.code !== "ERR_MODULE_NOT_FOUND" || /^[./#]|:/.test(specifier)) throw error;
      if (index + 1 === parents.length) throw first ?? error;
      return attempt(index + 1, first ?? error);
    };
    try {
      const found = next(specifier, index < 0 ? context : { ...context, parentURL: parents[index] });
      return found.then ? found.catch(retry) : found;
    } catch (error) {
      return retry(error);
    }
  };
  return attempt(-1);
}

// npm needs none of this, and before Node.js 22.15 it costs a thread.
if (projects.length > 0 && !/[/\\](npm|npx)(-cli\.js)?$/.test(process.argv[1] ?? "")) {
  const parents = projects.map((top) => require("node:url").pathToFileURL(join(top, "index.js")).href);
  if (modules.registerHooks) {
    modules.registerHooks({ resolve: (...given) => resolveFrom(parents, ...given) });
  } else if (modules.register && require("node:worker_threads").isMainThread) {
    const source = `export const resolve = (...given) => (${resolveFrom})(${JSON.stringify(parents)}, ...given);`;
    modules.register(`data:text/javascript,${encodeURIComponent(source)}`);
  }
}
