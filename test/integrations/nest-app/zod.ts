// What apps write, or install, to use zod with Nest.
import { BadRequestException, type ArgumentMetadata } from '@nestjs/common';

export class ZodPipe {
  constructor(private readonly schemaOrDto?: any) {}

  transform(value: unknown, { type, metatype }: ArgumentMetadata) {
    const schema = this.schemaOrDto?.schema ?? this.schemaOrDto ?? (metatype as any)?.schema;
    if (!schema || (type === 'param' && schema.shape)) return value;
    const { data, error } = schema.safeParse(value);
    if (error) throw new BadRequestException(error.issues.map(({ message }: any) => message));
    return data;
  }
}

export function createZodDto(schema: object): new () => object {
  return class {
    static isZodDto = true;
    static schema = schema;
  };
}
