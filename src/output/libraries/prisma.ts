/** Whether an object is Prisma's `DbNull`, `JsonNull` or `AnyNull`, which have no properties. */
export function isPrismaNull(value: object): boolean {
  const { _getNamespace: namespace } = value as { _getNamespace?: unknown };
  return typeof namespace === 'function' && namespace.call(value) === 'NullTypes';
}
