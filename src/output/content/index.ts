export { mapText } from './block-text';
export { sendableBlocks } from './blocks';
export type { Part } from './blocks';
export { blockOf, Content, contentOfBlock, isContent } from './content';
export type { ResultBlock } from './media';
export { blocksIn } from './sdk-blocks';
