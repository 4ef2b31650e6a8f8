export { capText } from './cap';
export { Content, contentOfBlock } from './content';
export type { ResultBlock } from './content';
export { describeError, MASKED } from './errors';
export { isObservable, lastValueOf } from './libraries';
export { isDto } from './policy';
export { Serialiser } from './serialiser';
