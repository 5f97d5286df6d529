require('./scenario.js');

test('the scenario', async () => {
  expect(typeof document).toBe(process.env.DOCUMENT);
  expect(await scenario(require('leveret'))).toBe(process.env.OUTCOME);
});
