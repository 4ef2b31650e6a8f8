import { ROOT, succeed } from '../support/processes';

// A second copy would keep its own decorator metadata, and the other tests here would prove less.
test.each([
  'class-validator',
  'class-transformer',
  'reflect-metadata',
  '@nestjs/common',
  '@nestjs/core',
  'rxjs',
])('%s resolves to the copy that toolhost uses', async (name) => {
  const resolveFrom = (cwd: string) =>
    succeed(process.execPath, ['-p', `require.resolve('${name}')`], { cwd });
  expect(await resolveFrom(__dirname)).toBe(await resolveFrom(ROOT));
});
