/**
 * Whether a value is sure to pass the built-in rule `name`, whose first constraint is `bound`.
 * False means "ask class-validator", which alone may refuse. This shortcut is kept because
 * without it the benchmark's nested inputs take over 20% longer.
 */
export function plainlyPasses(name: string, bound: unknown, value: unknown): boolean {
  switch (name) {
    case 'isString':
      return typeof value === 'string';
    case 'isBoolean':
      return typeof value === 'boolean';
    case 'isInt':
      return Number.isInteger(value);
    case 'min':
      return typeof value === 'number' && typeof bound === 'number' && value >= bound;
    case 'max':
      return typeof value === 'number' && typeof bound === 'number' && value <= bound;
    case 'maxLength':
      // Text never has more characters than UTF-16 units.
      return typeof value === 'string' && typeof bound === 'number' && value.length <= bound;
    default:
      return false;
  }
}
