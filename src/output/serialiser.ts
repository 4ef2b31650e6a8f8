import type { Awaitable, ToolResult } from '../core';
import { ignoreRejection, isThenable, ToolError } from '../core';
import { transformerBuild } from '../metadata';
import { capText } from './cap';
import { blockOf, isContent, sendableBlocks } from './content';
import type { Part } from './content';
import { toJson } from './json';
import type { JsonSettings } from './json';
import { PolicyCache } from './policy';

/** What one call asks of its result. */
export interface ResultSettings extends JsonSettings {
  /** Asked only if there is an object to convert. */
  groups(): readonly string[];
  /** Code in Claude's container made the call, and can take only text. */
  textOnly: boolean;
}

const NO_OUTPUT = '(no output)';
const MAX_GROUP_SETS = 100;

/** Turns what methods return into `content`. One per host, since it remembers what it learns of classes. */
export class Serialiser {
  private readonly policiesByGroups = new Map<string, PolicyCache>();

  constructor() {
    transformerBuild();
  }

  /**
   * The `content` for a returned value, or a promise of it. Throws or rejects with what the value's
   * getters and transforms throw.
   */
  content(value: unknown, settings: ResultSettings): Awaitable<ToolResult['content']> {
    if (isContent(value)) return this.blocks([value], settings);
    return Array.isArray(value) && value.some(isContent)
      ? this.blocks(value, settings)
      : this.text(value, settings);
  }

  private async blocks(items: unknown[], settings: ResultSettings): Promise<ToolResult['content']> {
    const parts = items
      .filter((item) => item !== undefined)
      .map((item): Part => {
        if (isContent(item)) return blockOf(item);
        if (typeof item === 'string') return { type: 'text', text: item };
        return { type: 'data', value: item };
      });
    const write = (value: unknown, maxChars: number): Awaitable<string> =>
      this.text(value, { ...settings, maxChars });
    const sendable = await sendableBlocks(parts, write, settings);
    return sendable.length > 0 ? sendable : NO_OUTPUT;
  }

  private text(value: unknown, settings: ResultSettings): Awaitable<string> {
    const { maxChars } = settings;
    if (value === undefined || typeof value === 'function') return NO_OUTPUT;
    if (typeof value !== 'object' || value === null)
      return capText(String(value as string), maxChars);
    if (Symbol.asyncIterator in value)
      throw new ToolError('it is a stream, which the tool must read before it returns');
    const json = toJson(value, this.policiesFor(settings.groups()), settings);
    return isThenable(json) ? json.then((text) => text ?? NO_OUTPUT) : (json ?? NO_OUTPUT);
  }

  private policiesFor(groups: readonly string[]): PolicyCache {
    if (isThenable(groups)) {
      ignoreRejection(groups);
      throw new TypeError('resultGroups must return a list of groups, not a promise');
    }
    const key = groups.length === 0 ? '' : JSON.stringify(groups);
    let policies = this.policiesByGroups.get(key);
    if (!policies) {
      if (this.policiesByGroups.size >= MAX_GROUP_SETS) this.policiesByGroups.clear();
      this.policiesByGroups.set(key, (policies = new PolicyCache([...groups])));
    }
    return policies;
  }
}
