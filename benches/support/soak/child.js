// The process that `inAnotherProcess` starts.
import { inThisProcess } from './brokers.js';

const { urls, status } = await inThisProcess(process.argv[2]);
process.on('message', async () => process.send(await status())).on('disconnect', process.exit);
process.send(urls);
