import { audit, showFinding } from '../audit.ts';
import { Broker } from '../broker.ts';
import { printable } from '../log/text.ts';
import { readBrokerOptions } from './config/broker.ts';
import type { Conf } from './config/conf.ts';
import { importFiles, readDefinitions } from './definitions.ts';
import type { Flags } from './flags.ts';
import { complain, counted } from './output.ts';

/** Prints what the audit finds in definitions, and resolves with whether they are free of errors. */
export async function check(path: string, conf: Conf, flags: Flags): Promise<boolean> {
  const files = readDefinitions({ path });
  const broker = new Broker({ ...readBrokerOptions(conf, flags), clock: 'manual' });
  try {
    broker.on('log', ({ level, message }) => level === 'warning' && complain(`warning: ${message}`));
    importFiles(broker, files);
    const findings = audit(broker);
    for (const finding of findings) {
      const [message, vhost] = [printable(finding.message), finding.vhost && printable(finding.vhost)];
      console.log(`${showFinding({ ...finding, message, vhost })}\n`);
    }
    const errors = findings.filter(({ level }) => level === 'error').length;
    console.log(`${path}: ${counted(errors, 'error')}, ${counted(findings.length - errors, 'piece')} of advice`);
    return errors === 0;
  } finally {
    await broker.close();
  }
}
