import { Exclude } from 'class-transformer';
import { IsString } from 'class-validator';
import type { Warning } from 'toolhost';
import { jsonOf } from '../returning';
import { MARKER } from './warnings';

class Vault {
  @IsString() vaultName!: string;
  @IsString() vaultFloor!: string;
  @Exclude() vaultCombination!: string;
}

async function warningsFor(value: unknown) {
  const warnings: Warning[] = [];
  await jsonOf(value, { onWarning: (warning) => warnings.push(warning) });
  return warnings;
}

test.each([
  [{ password: 'hunter2' }, 'password', 'it is text under the name of a credential'],
  [
    { vaultName: 'a', vaultFloor: 'b', vaultCombination: 'hunter2' },
    'vaultCombination',
    `it is in an object with no class that looks like a copy or a row of ${Vault.name}, which hides it`,
  ],
])('onWarning is told the tool, the property and the rule for %j', async (value, name, rule) => {
  const warnings = await warningsFor([value, value]);
  const start = `The result of the tool "get" has "${name}" withheld from Claude, because ${rule}.`;
  expect(warnings).toEqual([{ code: 'VALUE_WITHHELD', message: expect.stringContaining(start) }]);
  expect(JSON.stringify(warnings)).not.toContain('hunter2');
});

test('a value that already is the marker gets no warning', async () => {
  const row = { vaultName: 'a', vaultFloor: 'b', vaultCombination: MARKER };
  expect(await warningsFor(row)).toEqual([]);
});
