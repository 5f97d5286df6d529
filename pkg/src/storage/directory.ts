import type { Disk } from './disk.ts';

export async function openDirectory(location: string): Promise<Disk> {
  throw new Error(`cannot open ${location}: storage is not built yet`);
}
