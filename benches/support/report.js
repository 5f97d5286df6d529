/** Prints a Markdown table, ready for docs/benchmarks.md. Each row is an object whose keys are the columns. */
export function report(title, rows) {
  const columns = [...new Set(rows.flatMap(Object.keys))];
  const lines = [columns, ...rows.map((row) => columns.map((column) => cell(row[column])))];
  const widths = columns.map((_, index) => Math.max(3, ...lines.map((line) => line[index].length)));
  const [head, ...body] = lines.map((line) =>
    line.map((text, index) => text[index ? 'padStart' : 'padEnd'](widths[index])),
  );
  const rule = widths.map((width, index) => (index ? ':' : '-').padStart(width, '-'));
  console.log(`\n### ${title}\n\n${[head, rule, ...body].map((line) => `| ${line.join(' | ')} |`).join('\n')}`);
}

function cell(value) {
  if (typeof value !== 'number') return String(value ?? '–');
  return value.toLocaleString('en', value < 1000 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });
}

/** Such as `8.3x`. Undefined if either figure is. */
export function ratio(value, baseline) {
  if (value === undefined || baseline === undefined) return undefined;
  return `${(value / baseline).toLocaleString('en', { maximumSignificantDigits: value / baseline < 10 ? 2 : 3 })}x`;
}

export function percentile(samples, fraction) {
  return Float64Array.from(samples).sort()[Math.min(Math.floor(samples.length * fraction), samples.length - 1)];
}

export const median = (samples) => percentile(samples, 0.5);
