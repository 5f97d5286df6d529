export async function repairStore(directory: string): Promise<void> {
  // Loaded only now, as a start has no use for it.
  const { repair } = await import('./salvage.ts');
  const losses = await repair(directory);
  if (losses.length === 0) {
    console.log(`${directory} is sound`);
    return;
  }
  console.log(`${directory} is repaired, and its damaged-* folder has the original files. What was lost:`);
  for (const loss of losses) console.log(`  ${loss}`);
}
