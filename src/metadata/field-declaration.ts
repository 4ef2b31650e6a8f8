import type { FieldOptions } from '../core';
import type { DeclaredType } from './transformer';
import type { ValidatorEntry } from './validator';

/** The parts of Swagger's `@ApiProperty` that a host reads. */
export interface ApiProperty {
  description?: string;
  required?: boolean;
  readOnly?: boolean;
  nullable?: boolean;
  type?: unknown;
  isArray?: boolean;
  enum?: unknown;
  items?: ApiProperty;
}

/** All that decorators of any library said about one property or argument. */
export interface FieldDeclaration {
  property: string;
  param: FieldOptions | undefined;
  entries: ValidatorEntry[];
  type: DeclaredType | undefined;
  reflected: unknown;
  api: ApiProperty | undefined;
  /** The class that `rules` were applied to, which may hold a `@Transform` too. */
  rulesHolder?: Function;
}
