// A spread of a library's error, or its JSON, has no class to say that it is one. It still has the
// fields that quote a query's parameters or a row, so it is known by its keys.

/** A copy has all the keys of one line. */
const SIGNATURES = [
  'query params cause', // Drizzle
  'query parameters driverError', // TypeORM
  'sql parent original', // Sequelize
  'severity code routine', // Postgres
  'errno sqlState sqlMessage', // MySQL
  'code errorResponse', // MongoDB
  'code clientVersion', // Prisma
  'cmd killed signal', // child_process
].map((line) => line.split(' '));

const QUOTING_FIELDS = new Set(
  [
    'message stack',
    'query sql params parameters', // the statement and its values
    'detail where hint internalQuery sqlMessage errmsg errorResponse', // the server's words
    'fields errors keyValue meta', // the values that broke a constraint
    'cmd stdout stderr',
  ].flatMap((line) => line.split(' ')),
);

/** Whether a field of this name, on a library's error, may quote the app's data. */
export function isQuotingField(key: string): boolean {
  return QUOTING_FIELDS.has(key);
}

/** Whether an object with these keys is a copy of a library's error. */
export function isErrorCopy(keys: readonly string[]): boolean {
  return SIGNATURES.some((signature) => signature.every((key) => keys.includes(key)));
}
