import type { ToolResult } from '../core';
import { ToolError } from '../core';
import { transformerBuild } from '../metadata';
import { capText } from './cap';
import { blockOf, isContent, sendableBlocks } from './content';
import type { Part } from './content';
import { writeJson } from './json';
import { DEFAULT_CONTEXT, PolicyCache } from './policy';

/** What one call asks of its result. */
export interface ResultSettings {
  maxChars: number;
  returns: Function | undefined;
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

  /** The `content` for a returned value. Throws what the value's getters and transforms throw. */
  content(value: unknown, settings: ResultSettings): ToolResult['content'] {
    if (isContent(value)) return this.blocks([value], settings);
    return Array.isArray(value) && value.some(isContent)
      ? this.blocks(value, settings)
      : this.text(value, settings);
  }

  private blocks(items: unknown[], settings: ResultSettings): ToolResult['content'] {
    const parts = items
      .filter((item) => item !== undefined)
      .map((item): Part => {
        if (isContent(item)) return blockOf(item);
        if (typeof item === 'string') return { type: 'text', text: item };
        return { type: 'data', value: item };
      });
    const write = (value: unknown, maxChars: number): string =>
      this.text(value, { ...settings, maxChars });
    const sendable = sendableBlocks(parts, write, settings);
    return sendable.length > 0 ? sendable : NO_OUTPUT;
  }

  private text(value: unknown, settings: ResultSettings): string {
    const { maxChars, returns } = settings;
    if (value === undefined || typeof value === 'function') return NO_OUTPUT;
    if (typeof value !== 'object' || value === null)
      return capText(String(value as string), maxChars);
    if (isStream(value))
      throw new ToolError('it is a stream, which the tool must read before it returns');
    const context = returns ? { ...DEFAULT_CONTEXT, allowList: returns } : DEFAULT_CONTEXT;
    return writeJson(value, context, this.policiesFor(settings.groups()), maxChars) ?? NO_OUTPUT;
  }

  private policiesFor(groups: readonly string[]): PolicyCache {
    const key = groups.length === 0 ? '' : JSON.stringify(groups);
    let policies = this.policiesByGroups.get(key);
    if (!policies) {
      if (this.policiesByGroups.size >= MAX_GROUP_SETS) this.policiesByGroups.clear();
      this.policiesByGroups.set(key, (policies = new PolicyCache([...groups])));
    }
    return policies;
  }
}

function isStream(value: object): boolean {
  const isObservable =
    'pipe' in value && 'subscribe' in value && typeof value.subscribe === 'function';
  return isObservable || Symbol.asyncIterator in value;
}
