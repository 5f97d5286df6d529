import type { Disk } from './disk.ts';

/** The file system's modules load only now, so that a broker without storage starts sooner. */
export async function openDirectory(location: string): Promise<Disk> {
  return (await import('./files.ts')).openFiles(location);
}
