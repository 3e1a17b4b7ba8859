// Notes which of the project's files opens each of its data files. Node.js loads this before a JavaScript test runner.
const fs = require("node:fs");
const path = require("node:path");
const url = require("node:url");

const root = `${process.env.SIGNOFF_ROOT}/`;
const report = process.env.SIGNOFF_READS;
const { appendFileSync } = fs;
const isOwn = (file) => file.startsWith(root) && !file.includes("/node_modules/");
const pathOf = (file) => (String(file).startsWith("file:") ? url.fileURLToPath(file) : path.resolve(String(file)));
const seen = new Set();

function caller(below) {
  const { prepareStackTrace } = Error;
  const holder = {};
  Error.prepareStackTrace = (_, frames) => frames;
  Error.captureStackTrace(holder, below);
  const frames = holder.stack;
  Error.prepareStackTrace = prepareStackTrace;
  return frames.map((frame) => frame.getFileName()).find((file) => file && !file.startsWith("node:"));
}

for (const [owner, name] of [[fs, "readFileSync"], [fs, "readFile"], [fs, "createReadStream"], [fs.promises, "readFile"]]) {
  const original = owner[name];
  owner[name] = function read(file, ...rest) {
    try {
      const by = typeof file !== "number" && isOwn(pathOf(file)) && pathOf(caller(read) ?? "/");
      const line = by && isOwn(by) && `${JSON.stringify({ file: pathOf(file), by })}\n`;
      if (line && !seen.has(line)) appendFileSync(report, line);
      seen.add(line);
    } catch {
      // Whatever is wrong with the call, the original will say so.
    }
    return original.call(this, file, ...rest);
  };
}
require("node:module").syncBuiltinESMExports();
