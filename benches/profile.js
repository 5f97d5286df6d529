// Where the class's time goes, by V8's sampling profiler.
import { Session } from 'node:inspector/promises';
import { loads } from './support/loads.js';
import { chosen, isolated } from './support/measure.js';
import { peers } from './support/peers.js';
import { report } from './support/report.js';
import { nanosEach } from './support/rounds.js';

/** What a sample counts as. The load's own code is inlined with the package's, and counts with it. */
function partOf({ url, functionName }, caller) {
  if (url.startsWith('wasm:') || functionName.includes('wasm')) return 'the core';
  if (functionName === '(garbage collector)') return 'collecting';
  return /flush|slice|deliver|handle|byGet/.test(functionName) ? 'delivering' : caller;
}

export async function measure(load) {
  const [batch, session] = [await loads[load](peers.Leveret()), new Session()];
  await nanosEach(batch);
  session.connect();
  await session.post('Profiler.enable');
  await session.post('Profiler.setSamplingInterval', { interval: 200 });
  await session.post('Profiler.start');
  await nanosEach(batch);
  const { nodes, samples } = (await session.post('Profiler.stop')).profile;
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const shares = { publishing: 0, 'the core': 0, delivering: 0, collecting: 0 };
  const visit = ({ callFrame, hitCount, children = [] }, caller) => {
    const part = partOf(callFrame, caller);
    shares[part] += (100 * hitCount) / samples.length;
    for (const child of children) visit(byId.get(child), part);
  };
  visit(nodes[0], 'publishing');
  return shares;
}

export default function () {
  const rows = chosen(Object.keys(loads)).map((load) => {
    const shares = Object.entries(isolated(import.meta.url, 'measure', load));
    return { load, ...Object.fromEntries(shares.map(([part, share]) => [part, `${Math.round(share)}%`])) };
  });
  report("Where the class's time goes", rows);
}
