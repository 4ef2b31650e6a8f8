import type { FieldOptions } from '../core';
import type { DeclaredType } from './transformer';
import type { ValidatorEntry } from './validator';

/** What an API description says about a property, in the shape of Swagger's `@ApiProperty`. */
export interface ApiProperty {
  description?: string;
  required?: boolean;
  readOnly?: boolean;
  nullable?: boolean;
  type?: unknown;
  isArray?: boolean;
  enum?: unknown;
  items?: ApiProperty;
  oneOf?: ApiProperty[];
  anyOf?: ApiProperty[];
  minimum?: unknown;
  maximum?: unknown;
  exclusiveMinimum?: unknown;
  exclusiveMaximum?: unknown;
  minLength?: unknown;
  maxLength?: unknown;
  pattern?: unknown;
  minItems?: unknown;
  maxItems?: unknown;
  example?: unknown;
  /** The type is from GraphQL or a compiler plugin, so it is more exact than the reflected one. */
  isExact?: boolean;
  /** The name and default that GraphQL applies before a resolver gets the value. */
  graphql?: { name?: string; default?: unknown };
}

/** All that decorators of any library said about one property or argument. */
export interface FieldDeclaration {
  property: string;
  param?: FieldOptions;
  /** `PartialType` made it optional, so `@Param`'s default must not fill it in an update. */
  isPartial?: boolean;
  entries: ValidatorEntry[];
  type?: DeclaredType;
  reflected?: unknown;
  api?: ApiProperty;
  /** The class that `rules` were applied to, which may hold a `@Transform` too. */
  rulesHolder?: Function;
}
