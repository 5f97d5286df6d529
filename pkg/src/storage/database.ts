import type { Disk } from './disk.ts';

export async function openDatabase(location: string): Promise<Disk> {
  throw new Error(`cannot open ${location}: storage is not built yet`);
}
