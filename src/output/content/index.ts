export { mapText } from './block-text';
export { sendableBlocks } from './blocks';
export type { Part } from './blocks';
export { blockOf, blockOrData, Content, isContent } from './content';
export type { ResultBlock } from './media';
export { blocksIn } from './sdk-blocks';
