/** What a condition can ask of a field. */
export const OPERATORS = ['eq', 'ne', 'lt', 'lte', 'gt', 'gte', 'in', 'contains'] as const;

/** What can be worked out over many rows. */
export const AGGREGATES = ['count', 'sum', 'min', 'max', 'avg'] as const;

/** How many rows an answer has, unless the query says. */
export const DEFAULT_LIMIT = 50;

const TEXT = { type: 'string' };
const listOf = (items: object): object => ({ type: 'array', items });
const objectOf = (properties: object, ...required: string[]): object => ({
  type: 'object',
  properties,
  required,
  additionalProperties: false,
});

/** The tool that queries a kept result. Every later request pays for these words, so they are few. */
export const QUERY_TOOL = {
  name: 'query_result',
  description: [
    'Gives exact counts, sums and rows from a result that was too long to show.',
    'id "history" has the messages that summaries replaced, as rows {back, role, tool, text}; back 1 is the newest.',
    'path picks a list, object or text (default: the longest list). Text has rows {line, text}. A field may be "customer.city".',
    'All conditions must hold. Aggregate columns are named like count and sum_total; sort can use them.',
    'Unlike SQL: a missing field is null; eq, ne and in treat null as a value; nulls sort last;',
    'decimal text and ISO dates compare by value, in UTC if they have no offset, but "007" is not 7; a date with no time in a condition means that whole UTC day;',
    'search, contains and the order of text ignore case; there are no wildcards; contains on a list looks for a whole item; groupBy alone counts.',
  ].join(' '),
  input_schema: {
    type: 'object' as const,
    properties: {
      id: TEXT,
      path: TEXT,
      where: listOf(
        objectOf({ field: TEXT, op: { enum: [...OPERATORS] }, value: {} }, 'field', 'op', 'value'),
      ),
      search: { ...TEXT, description: 'Text in any value of a row' },
      groupBy: listOf(TEXT),
      aggregate: listOf(objectOf({ op: { enum: [...AGGREGATES] }, field: TEXT }, 'op')),
      select: listOf(TEXT),
      sort: objectOf({ field: TEXT, descending: { type: 'boolean' } }, 'field'),
      offset: { type: 'integer' },
      limit: { type: 'integer', description: `Default ${DEFAULT_LIMIT}` },
    },
    required: ['id'],
    additionalProperties: false,
  },
};
