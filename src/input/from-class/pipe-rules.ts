import { isFromRulesOption, isNested } from '../../metadata';
import type { ApiProperty, FieldDeclaration, Rule } from '../../metadata';
import type { TypeNode } from '../types/type-node';
import type { Check } from '../validate/check';

/** What a route's own pipes do with one of its arguments. */
export interface PipeRules {
  /** The validation groups. */
  groups?: readonly string[];
  /** The groups of `@Expose` and `@Transform`. */
  transformGroups?: readonly string[];
  /** Only `@IsDefined` is run on a field that is absent. */
  skipsMissing?: boolean;
  /** Whether each value is cast to its reflected type. It is unknown for a pipe that the app wrote. */
  conversion?: 'implicit' | 'unknown';
  /** The values go in the path, where the router demands them. */
  isPath?: boolean;
}

/** Whether Swagger says that a route's field is required, and no rule makes the route insist on it. */
export function isOnlyDocumented(
  { api, entries }: FieldDeclaration,
  pipes: PipeRules | undefined,
): boolean {
  if (!api || !pipes || pipes.skipsMissing) return false;
  return api.required !== false && entries.every(isNested);
}

/** Whether a check makes a route refuse a request that lacks its field. */
export function pipesDemand(check: Check, api: ApiProperty | undefined, pipes: PipeRules): boolean {
  const { name, entry, builtIn } = check.rule;
  if (entry.validateIf) return false;
  if (pipes.skipsMissing && name !== 'isDefined' && !isFromRulesOption(entry)) return false;
  // The app's own rule may need a service, so it is not tried.
  return builtIn ? !check.passes(undefined, undefined, {}) : api?.required !== false;
}

/** Whether a route's pipes may give a field, or each of its items, to `Boolean`. */
export function castsToBoolean(
  { type, reflected }: FieldDeclaration,
  node: TypeNode,
  rules: readonly Rule[],
  hasTransform: boolean,
  pipes: PipeRules | undefined,
): boolean {
  const { kind } = node.kind === 'array' && !hasTransform ? node.items : node;
  if (!pipes || kind !== 'boolean') return false;
  if (type) return type.typeFunction?.() === Boolean;
  if (reflected !== Boolean) return false;
  // Text can pass `@IsBoolean` only if something converts it. If that is no cast, the route refuses
  // the spelling for false, which is better than taking false for true.
  const mustBeConverted = !hasTransform && rules.some(({ name }) => name === 'isBoolean');
  return pipes.conversion === 'implicit' || (pipes.conversion === 'unknown' && mustBeConverted);
}
