// A reporter for `node --test`: one line of JSON for each test and suite, with the names of those around it.
export default async function* report(events) {
  const around = new Map();
  for await (const { type, data } of events) {
    const names = around.get(data?.file) ?? [];
    if (type === "test:start") around.set(data.file, [...names.slice(0, data.nesting), data.name]);
    if (type === "test:stderr") yield `${JSON.stringify({ file: data.file, printed: data.message })}\n`;
    if (type !== "test:pass" && type !== "test:fail") continue;
    const error = data.details?.error;
    const cause = error?.cause ?? error;
    const result = {
      file: data.file,
      names: [...names.slice(0, data.nesting), data.name],
      status: data.skip || data.todo ? "skipped" : type === "test:pass" ? "passed" : "failed",
      suite: data.details?.type === "suite",
      inherited: error?.failureType === "subtestsFailed",
      detail: error ? String(cause?.stack ?? cause) : "",
    };
    yield `${JSON.stringify(result)}\n`;
  }
}
