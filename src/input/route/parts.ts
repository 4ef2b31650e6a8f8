import type { Awaitable, JsonObject, ParamOptions } from '../../core';
import type { ApiProperty } from '../../metadata';
import type { InputOptions } from '../build';
import type { PipeRules } from '../from-class/pipe-rules';
import type { EmbeddedType } from '../from-schema/embedded-type';
import type { ParseContext } from '../parse-context';

/** One value of an HTTP request (`name`, with `options` or a schema), or a DTO or schema of several. */
export interface RoutePart {
  source: 'path' | 'query' | 'body';
  /** Left out, with `options`, for a body that is no object. */
  name?: string;
  options?: ParamOptions;
  /** What Swagger says of one value. */
  api?: ApiProperty;
  type?: unknown;
  /** What a pipe gives for one value that is absent. */
  fallback?: unknown;
  pipes?: PipeRules;
  /** It is the tool's `input` option, of which the route's pipes know nothing. */
  isGiven?: boolean;
  /** For that option: a pipe removes each key of its source that the handler's types lack. */
  isStripped?: boolean;
}

/** A route's parts, and the options of its tool. */
export interface RouteDeclaration extends InputOptions {
  parts: readonly RoutePart[];
  /** The route has no pipe that could validate a DTO. */
  isUnvalidated?: boolean;
}

/** The fields of one part. */
export interface Group extends EmbeddedType, Pick<RoutePart, 'source'> {
  /** Runs a schema that the route's pipes do not. */
  check?: (json: JsonObject, context: ParseContext) => Awaitable<void>;
}
