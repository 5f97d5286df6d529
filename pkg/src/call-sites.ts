type AnyFunction = (...args: never[]) => unknown;

/** The frames under the call of `callee`, innermost first. Only V8 gives them, so in other engines there are none. */
export function callSites(callee: AnyFunction, limit: number): NodeJS.CallSite[] {
  const { prepareStackTrace, stackTraceLimit } = Error;
  const holder: { stack?: unknown } = {};
  Error.prepareStackTrace = (_error, sites) => sites;
  Error.stackTraceLimit = limit;
  Error.captureStackTrace?.(holder, callee);
  const { stack } = holder;
  Error.prepareStackTrace = prepareStackTrace;
  Error.stackTraceLimit = stackTraceLimit;
  // V8 too gives text, if this has interrupted the formatting of another stack.
  return Array.isArray(stack) ? stack : [];
}

/** The functions that are calling `callee`, innermost first, each named by where it is written. */
export function callers(callee: AnyFunction, limit: number): string[] {
  return callSites(callee, limit)
    .filter((site) => 'getEnclosingLineNumber' in site)
    .map((site) => `${site.getFileName()}:${site.getEnclosingLineNumber()}:${site.getEnclosingColumnNumber()}`);
}
