import type { Awaitable, HostOptions, ToolResult } from '../core';
import { andThen, describeError, isObject, ToolError, warn } from '../core';
import { transformerBuild } from '../metadata';
import { capText } from './cap';
import { mapText } from './content/block-text';
import { sendableBlocks } from './content/blocks';
import type { Part } from './content/blocks';
import { blockOf, isContent } from './content/content';
import { blocksIn } from './content/sdk-blocks';
import type { JsonSettings } from './json/draft';
import { toJson } from './json/to-json';
import { PolicyCache, Withholding } from './policy';
import { filterJsonIn } from './text';

/** What one call asks of its result. */
export interface ResultSettings extends JsonSettings {
  /** Asked only if there is an object to convert. */
  groups(): readonly string[];
  /** Code in Claude's container made the call, and can take only text. */
  textOnly: boolean;
  /** The value was parsed from JSON, so an object that looks like a block is still data. */
  isParsed?: boolean;
}

const NO_OUTPUT = '(no output)';
const MAX_GROUP_SETS = 100;

/** Turns what methods return into `content`. One per host, since it remembers what it learns of classes. */
export class Serialiser {
  private readonly policiesByGroups = new Map<string, PolicyCache>();
  private readonly warned = new Set<string>();

  constructor(private readonly host: HostOptions = {}) {
    transformerBuild();
    // Otherwise the first result would wait while all of the app's classes are indexed.
    this.policiesFor([]).guesses.refresh();
  }

  /**
   * The `content` for a returned value, or a promise of it. Throws or rejects with what the value's
   * getters and transforms throw.
   */
  content(value: unknown, settings: ResultSettings): Awaitable<ToolResult['content']> {
    const items = isObject(value) ? blocksIn(value, settings) : undefined;
    return items ? this.blocks(items, settings) : this.text(value, settings);
  }

  /** `text` without what the JSON in it must not show. Unless it is all JSON, the caller must cut it to the cap. */
  filteredText(text: string, settings: ResultSettings): Awaitable<string> {
    let policies: PolicyCache | undefined;
    return filterJsonIn(text, {
      maxChars: settings.maxChars,
      shownChars: settings.maxChars,
      hasReturns: settings.returns !== undefined,
      write: (value, maxChars) =>
        json(value, (policies ??= this.policiesFor(settings.groups())), { ...settings, maxChars }),
    });
  }

  /** What may be sent of a thrown value. It never throws. */
  errorText(thrown: unknown, settings: ResultSettings): string {
    let withholding: Withholding | undefined;
    return describeError(thrown, settings.maskErrors, (object, key, value) => {
      withholding ??= new Withholding(this.policiesFor(settings.groups()), settings.toolName);
      return withholding.quotable(object, key, value);
    });
  }

  private async blocks(items: unknown[], settings: ResultSettings): Promise<ToolResult['content']> {
    let wasCut = false;
    const watched = { ...settings, onCut: () => void (wasCut = true) };
    const filtered = (text: string, isFile: boolean): Awaitable<string> =>
      this.filteredText(text, isFile ? { ...settings, maxChars: Infinity } : watched);
    const parts: Part[] = [];
    for (const item of items) {
      if (isContent(item)) parts.push(await mapText(blockOf(item), filtered));
      else if (typeof item === 'string')
        parts.push({ type: 'text', text: await filtered(item, false) });
      else if (item !== undefined) parts.push({ type: 'data', value: item });
    }
    const write = (value: unknown, maxChars: number): Awaitable<string> =>
      this.text(value, { ...watched, maxChars });
    const sendable = await sendableBlocks(parts, write, { ...settings, wasCut: () => wasCut });
    return sendable.length > 0 ? sendable : NO_OUTPUT;
  }

  private text(value: unknown, settings: ResultSettings): Awaitable<string> {
    if (value === undefined || typeof value === 'function') return NO_OUTPUT;
    if (typeof value === 'string')
      return andThen(this.filteredText(value, settings), (text) => capped(text, settings));
    if (!isObject(value)) return capped(String(value as string), settings);
    if (Symbol.asyncIterator in value)
      throw new ToolError('it is a stream, which the tool must read before it returns');
    return json(value, this.policiesFor(settings.groups()), settings);
  }

  private policiesFor(groups: readonly string[]): PolicyCache {
    const key = groups.length === 0 ? '' : JSON.stringify(groups);
    let policies = this.policiesByGroups.get(key);
    if (!policies) {
      if (this.policiesByGroups.size >= MAX_GROUP_SETS) this.policiesByGroups.clear();
      policies = new PolicyCache([...groups], (message) => this.warnOnce(message));
      this.policiesByGroups.set(key, policies);
    }
    return policies;
  }

  private warnOnce(message: string): void {
    if (this.warned.has(message)) return;
    this.warned.add(message);
    warn(this.host, 'VALUE_WITHHELD', message);
  }
}

function capped(text: string, { maxChars, cutChars = maxChars, onCut }: JsonSettings): string {
  if (text.length <= maxChars) return text.toWellFormed();
  onCut?.();
  return capText(text, Math.min(maxChars, cutChars));
}

function json(value: unknown, policies: PolicyCache, settings: JsonSettings): Awaitable<string> {
  return andThen(toJson(value, policies, settings), (text) => text ?? NO_OUTPUT);
}
