import * as leveret from 'leveret';
import './scenario.js';

test('the scenario', async () => {
  expect(typeof document).toBe(process.env.DOCUMENT);
  expect(await scenario(leveret)).toBe(process.env.OUTCOME);
});
