export { capText } from './cap';
export { Content, contentOfBlock } from './content';
export type { ResultBlock } from './content';
export { isDto } from './policy';
export { Serialiser } from './serialiser';
