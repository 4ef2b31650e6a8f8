export { capText } from './cap';
export { Content, contentOfBlock } from './content';
export type { ResultBlock } from './content';
export { isDto } from './returns';
export { Serialiser } from './serialiser';
