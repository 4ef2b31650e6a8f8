export { decoratedClasses } from './decorated-classes';
export {
  argumentField,
  fieldDeclarations,
  inputDeclarations,
  isFromRulesOption,
  withOptions,
} from './fields';
export type { ApiProperty, FieldDeclaration } from './field-declaration';
export { hiddenColumns, knownProperties } from './known-properties';
export { findDescriptor, lineage, methodRecord, ownRecord, recordOn } from './records';
export type { AnyToolOptions, ClassRecord } from './records';
export {
  bothEnable,
  controllerDeclarations,
  mergeFields,
  toolDeclarations,
} from './tool-declarations';
export type { ToolDeclaration } from './tool-declarations';
export { transformerBuild } from './transformer-build';
export { buildsFor, findBuildsFor, transformerDecorators } from './transformer-stores';
export type { TransformerDecorators } from './transformer-stores';
export { classOfType, classView, convertByType } from './transformer';
export type { ClassView, DeclaredType, PropertyView, Transformer } from './transformer';
export {
  appliesTo,
  NO_GROUP,
  isConditional,
  isNested,
  isOptional,
  methodsOfRule,
  rulesIn,
  sampleArguments,
  storeFieldParam,
  validateNested,
} from './validator';
export type { Constraint, NestedFailure, Rule, RuleArguments, ValidatorEntry } from './validator';
