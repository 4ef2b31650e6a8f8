export {
  argumentField,
  fieldDeclarations,
  inputDeclarations,
  isFromRulesOption,
  withOptions,
} from './fields';
export type { ApiProperty, FieldDeclaration } from './field-declaration';
export { findDescriptor, lineage, methodRecord, recordOn } from './records';
export type { AnyToolOptions, ClassRecord, Descriptor } from './records';
export { toolDeclarations } from './tool-declarations';
export type { ToolDeclaration } from './tool-declarations';
export { transformerBuild } from './transformer-build';
export { otherBuildsFor, transformerClasses } from './transformer-stores';
export type { TransformerClass } from './transformer-stores';
export { classOfType, classView, convertByType } from './transformer';
export type { ClassView, DeclaredType, PropertyView, Transformer } from './transformer';
export {
  appliesTo,
  isConditional,
  isNested,
  isOptional,
  rulesIn,
  storeFieldParam,
  validateNested,
} from './validator';
export type { Constraint, NestedFailure, Rule, RuleArguments } from './validator';
