import { appendFileSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Content, Ctx, Param, Tool, type ToolContext } from 'toolhost';
import { png } from '../../support/png';
import type { ShopSettings } from './shop';

/** Tools for photos. A test ends the slow one by adding the line "finish <order>" to the effects. */
export function studio({ name, effects }: ShopSettings, slowName: string) {
  const note = (line: string) => appendFileSync(effects, `${name} ${line}\n`);

  class Studio {
    @Tool('Takes a photo.')
    photo(@Param('bytes', { type: 'integer' }) bytes: number) {
      note('photo');
      return Content.image(png(1, bytes));
    }

    @Tool({ name: slowName, description: 'Prints an order.', timeoutMs: 3_600_000 })
    async slow(@Param('order', { type: String }) order: string, @Ctx() { signal }: ToolContext) {
      note(`${slowName} ${order}`);
      const isFinished = () => readFileSync(effects, 'utf8').includes(`finish ${order}\n`);
      while (!isFinished()) await sleep(200, undefined, { signal });
      return `${slowName} ${order} is ready`;
    }
  }
  return new Studio();
}
